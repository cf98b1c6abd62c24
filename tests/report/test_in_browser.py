"""The pages in headless Chromium."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.slow
REPORTS = Path(__file__).parents[2] / "reports"


def assert_works_offline_on_a_phone(browser, page):
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)
    browser.get(page.as_uri())
    overflow, broken_image_count, is_hidden = browser.execute_script(
        """
        for (const folded of document.querySelectorAll("details")) folded.open = true;
        const root = document.documentElement;
        return [
          root.scrollWidth - root.clientWidth,
          [...document.images].filter((image) => !image.naturalWidth).length,
          document.getElementById("panel")?.hidden,
        ];
        """
    )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requested_urls = {
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in requested_urls if not url.startswith("data:")} == {page.as_uri()}
    assert browser.get_log("browser") == []
    assert (overflow, broken_image_count, bool(is_hidden)) == (0, 0, False)
    assert browser.title.endswith("glassnet")


@pytest.mark.parametrize("page", ["index.html", "study/index.html"])
def test_sixty_columns_with_long_names_work_offline_on_a_phone(browser, built, page):
    assert_works_offline_on_a_phone(browser, built.root / "reports" / page)


@pytest.mark.parametrize("study", ["houses", "boston", "cars", "digits"])
def test_the_shipped_studies_work_offline_on_a_phone(browser, study):
    if not (page := REPORTS / study / "index.html").exists():
        pytest.skip("`make reports` has not built this page")
    assert_works_offline_on_a_phone(browser, page)


def test_a_figure_and_its_numbers_download_from_the_page_alone(browser, built, tmp_path):
    page = tmp_path / "alone.html"
    page.write_bytes((built.root / "reports/study/index.html").read_bytes())
    download_options = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", download_options)
    browser.get(page.as_uri())
    browser.find_element("css selector", "nav [href='#bayes']").click()
    for suffix in ("csv", "png"):
        browser.find_element("css selector", f"[download='study-bayes-densities.{suffix}']").click()
    png, original = tmp_path / "study-bayes-densities.png", built.root / "reports/study/bayes"
    assert WebDriverWait(browser, 30, 0.05).until(
        lambda _: png.exists() and png.read_bytes() == (original / "densities.png").read_bytes()
    )
    saved, expected = (
        tmp_path / "study-bayes-densities.csv",
        built.read("study/bayes/densities.csv"),
    )
    assert WebDriverWait(browser, 30, 0.05).until(
        lambda _: saved.exists() and saved.read_text(encoding="utf-8") == expected
    )


def test_one_button_unfolds_everything_and_a_print_says_what_it_lacks(browser, built):
    browser.get((built.root / "reports/study/index.html").as_uri())

    def inspect_print_text():
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        text = browser.execute_script("return document.body.innerText")
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        return "Folded parts are left out" in text, "path: table.csv" in text

    assert inspect_print_text() == (True, False)
    browser.find_element("id", "unfold").click()
    assert not browser.find_elements("css selector", "details:not([open])")
    assert inspect_print_text() == (False, True)
    browser.find_element("id", "unfold").click()
    assert not browser.find_elements("css selector", "details[open]")


def test_a_study_links_to_the_index(browser, built):
    browser.get((built.root / "reports/study/index.html").as_uri())
    browser.find_element("link text", "All studies").click()
    assert browser.current_url == (built.root / "reports/index.html").as_uri()


def test_the_panel_offers_every_row_that_the_page_lists(browser, price_study):
    browser.get(price_study.paths.root.joinpath("reports/study/index.html").as_uri())
    names = browser.execute_script("return [...document.all.start.options].map((o) => o.text)")
    worst = pd.read_csv(price_study.paths.root / "reports/study/evaluate/worst_rows.csv")
    offered_lines = [int(re.search(r"line (\d+)", name)[1]) for name in names]
    assert offered_lines[1:4] == worst["source_line"].tolist()[:3]


def test_printed_table_headings_break_only_between_words(browser, price_study):
    browser.get(price_study.paths.root.joinpath("reports/study/index.html").as_uri())
    browser.find_element("id", "unfold").click()
    paper = {"width": 672, "height": 900, "deviceScaleFactor": 1, "mobile": False}  # A4's text
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", paper)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    broken_words, overflow = browser.execute_script(
        """
        const words = [...document.querySelectorAll("th")].flatMap((cell) =>
          [...cell.textContent.matchAll(/[A-Za-z]+/g)].filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(cell.firstChild, index);
            range.setEnd(cell.firstChild, index + word.length);
            return range.getClientRects().length > 1;
          }));
        const root = document.documentElement;
        return [words, root.scrollWidth - root.clientWidth];
        """
    )
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert (broken_words, overflow) == ([], 0)
