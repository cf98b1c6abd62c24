"""The what-if panel, compared with the Python prediction for the values that it displays."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from glassnet.config.paths import STAGES
from glassnet.config.train import NetworkSettings, TrainSettings
from glassnet.models.calibration import Calibration
from glassnet.models.fitting import fit_models
from glassnet.models.mlp.network import Network
from glassnet.models.request import FitRequest
from glassnet.report.page.study import render_study_page
from glassnet.report.page.what_if import serialize_what_if
from glassnet.studies.train.selection import train_study
from glassnet.studies.what_if import MAX_CONTROLS, MAX_VALUES, build_what_if

COVERAGE = 0.8
MAX_PANEL_BYTES = 6 * MAX_VALUES
SHUFFLE = """
const [start, shares] = arguments, shown = {};
const starts = document.getElementById("start");
starts.selectedIndex = start;
starts.dispatchEvent(new Event("change"));
document.querySelectorAll(".control").forEach((box, index) => {
  const field = box.children[1], share = shares[index];
  const send = (element, kind) => element.dispatchEvent(new Event(kind));
  if (share < 1 && field.options) {
    field.selectedIndex = Math.floor(share * field.length);
    send(field, "change");
  } else if (share < 1) {
    const slider = box.children[2];
    slider.value = Math.floor(share * (Number(slider.max) + 1));
    send(slider, "input");
    // Type a value between or beyond the slider's stops, or none.
    if (share > 0.99 && box.firstChild.textContent !== "years") field.value = "";
    else if (field.type === "number") field.valueAsNumber *= 0.7 + share;
    else field.valueAsNumber += 86400000 * Math.round(900 * (share - 0.5));
    send(field, "input");
  }
  shown[box.firstChild.textContent] = field.value || "(missing)";
});
return shown;
"""


def fit_model(data, loss="squared_error", **network):
    defaults = {} if network.get("additive") else {"members": 2, "max_steps": 5}
    settings = TrainSettings(networks={"net": defaults | network}, loss=loss)
    return train_study(data.with_loss(loss) if loss != "squared_error" else data, settings).models[
        "net"
    ]


def build_panel(model, data):
    return serialize_what_if(build_what_if(model, data), data, {}, COVERAGE)


def open_panel(browser, directory, model, data):
    section = {
        "title": "",
        "is_off": False,
        "findings": [""],
        "warnings": [],
        "facts": {},
        "blocks": [],
    }
    summary = dict.fromkeys(
        [
            "study",
            "title",
            "about",
            "best",
            "score",
            "cv",
            "test",
            "tested",
            "validated",
            "warnings",
        ],
        "net",
    )
    panel = build_panel(model, data)
    page = directory / "index.html"
    page.write_text(
        render_study_page(summary, dict.fromkeys(STAGES, section), panel, "", ""), encoding="utf-8"
    )
    browser.get(page.as_uri())


def get_reference_row(browser, data):
    name = browser.find_element("css selector", "#start option:checked").text
    return data.frame.iloc[
        np.flatnonzero(data.line_numbers == int(re.match(r"line (\d+)", name)[1]))
    ]


def assert_shows_prediction(browser, model, row, tolerance=1e-9):
    result = json.loads(browser.find_element("id", "outcome").get_attribute("data-result"))
    exposure = row[name].to_numpy() if (name := model.target.exposure_column) else None
    displayed = browser.find_element("id", "prediction").text
    expected = model.predict(row, exposure)
    if model.target.classes:
        assert_allclose(result["probabilities"], expected[0], atol=tolerance)
        assert [displayed] == model.target.get_class_names(
            model.calibration.predict_labels(expected)
        )
        return
    lower, upper = model.calibration.compute_interval(expected, COVERAGE)
    actual = [result[key] for key in ("lower", "value", "upper")]
    assert_allclose(actual, np.concatenate([lower, expected, upper]), rtol=tolerance)
    assert float(displayed.replace(",", "")) == pytest.approx(expected[0], abs=0.5)


def parse_displayed_value(text, column):
    if text == "(missing)":
        return pd.Series([None]).astype(
            {"O": "str", "M": column.dtype}.get(column.dtype.kind, float)
        )
    if column.dtype.kind == "M":
        return pd.Series([pd.Timestamp(text)])
    return pd.Series([text if column.dtype.kind == "O" else float(text.replace(",", ""))])


def assert_follows_python(browser, model, data, tolerance=1e-9):
    rng = np.random.default_rng(0)
    for start in range(6):
        # A fraction of 1 or more leaves a control alone; the first round moves none.
        fractions = rng.uniform(0 if start else 1, 1.3, MAX_CONTROLS)
        fractions[fractions < 0.1] = 0.999  # a missing value
        displayed = browser.execute_script(SHUFFLE, start, fractions.tolist())
        row = get_reference_row(browser, data).reset_index(drop=True)
        row = row.assign(
            **{name: parse_displayed_value(text, row[name]) for name, text in displayed.items()}
        )
        assert_shows_prediction(browser, model, row, tolerance)
    assert browser.get_log("browser") == []


@pytest.fixture(scope="module")
def mixed(sales):
    """Values are short enough to be displayed exactly. Some cells are missing, one category has
    many values, and one value occurs only in test rows."""
    frame = sales(400).round({"area": 1, "noise": 3}).astype({"town": "str"})
    frame["street"] = [f"street {k % 70}" for k in range(len(frame))]
    frame["rooms"] = (frame["area"] // 30).astype(int)
    frame["side"] = np.where(frame.index % 4, "train", "test")
    frame.loc[frame.index % 8 == 0, "town"] = "Oz"
    for name in ("area", "town", "sold"):
        frame.loc[frame.sample(40, random_state=len(name)).index, name] = None
    return frame


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prepare", "network"),
    [
        ({}, {"hidden": [4, 3]}),
        ({"scaling": "range"}, {"hidden": []}),
        ({"log_target": True}, {"hidden": [3], "activation": "logistic"}),
        ({"above": 380.0}, {"hidden": [3], "activation": "relu"}),
        ({}, {"hidden": [2], "inputs": ["area"]}),
        ({}, {"additive": True, "interactions": [["area", "town"], ["sold", "noise"]]}),
        ({"above": 300.0}, {"additive": True, "interactions": 0}),
    ],
    ids=["number", "linear", "log", "rare class", "one input", "additive", "additive classes"],
)
def test_the_panel_gives_the_python_prediction(
    browser, prepared, mixed, tmp_path, prepare, network
):
    data = prepared(mixed, "price", split={"column": "side"}, folds=1, **prepare)
    model = fit_model(data, **network)
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data)


@pytest.mark.slow
@pytest.mark.parametrize("log_target", [False, True])
def test_the_interval_widens_with_the_prediction_as_in_python(
    browser, prepared, mixed, tmp_path, log_target
):
    data = prepared(
        mixed, "price", {"drop": "side"}, test_size=0.05, folds=2, log_target=log_target
    )
    model = fit_model(data, hidden=[2])
    assert len(set(model.calibration.residual_scale[1])) == 3
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data)


@pytest.mark.slow
def test_a_log_target_is_bounded_and_called_a_median(browser, prepared, mixed, tmp_path):
    frame = mixed.assign(area=mixed["area"].mask(mixed["side"] == "test", 900.0))
    data = prepared(frame, "price", split={"column": "side"}, folds=1, log_target=True)
    model = fit_model(data, hidden=[])
    assert (
        model.predict(data.get_features(data.test_indices)).max()
        <= 1.5 * data.y[data.train_indices].max() + 1e-6
    )
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data)
    assert browser.find_element("id", "outcome-name").text == "Predicted median price"


@pytest.mark.slow
def test_many_classes_and_a_network_too_wide_to_offer_every_input(
    browser, prepared, mixed, tmp_path, monkeypatch
):
    frame = mixed.assign(price=pd.qcut(mixed["price"], 7, labels=list("abcdefg")))
    data = prepared(frame, "price", {"drop": "side"}, folds=1)
    monkeypatch.setattr("glassnet.studies.what_if.MAX_VALUES", 450_000)
    model = with_width(fit_model(data, hidden=[3]), 4000, output_scale=0.02)
    assert build_panel(model, data)["itemSize"] == 4
    open_panel(browser, tmp_path, model, data)
    assert "keep the row's values" in browser.find_element("id", "what-if").text
    assert_follows_python(browser, model, data, 1e-5)


@pytest.mark.slow
def test_the_keyboard_moves_a_slider_and_reset_undoes_it(browser, prepared, sales, tmp_path):
    data = prepared(sales(), "price", folds=1)
    model = fit_model(data, hidden=[2], max_steps=30)
    open_panel(browser, tmp_path, model, data)
    labels = [label.text for label in browser.find_elements("css selector", ".control label")]
    assert (labels[0], labels[1]) == ("area", "town")  # the strongest come first
    row = get_reference_row(browser, data)
    browser.find_element("css selector", "[type=range]").send_keys(Keys.HOME)
    minimum = data.frame["area"][data.train_indices].min()
    assert_shows_prediction(browser, model, row.assign(area=minimum))
    assert "less than for the starting row" in browser.find_element("id", "change").text
    browser.find_element("id", "reset").click()
    assert_shows_prediction(browser, model, row)


@pytest.mark.slow
def test_a_wide_table_s_weaker_inputs_are_folded_and_still_work(browser, prepared, tmp_path):
    values = np.random.default_rng(0).normal(size=(120, 20)).round(2)
    frame = pd.DataFrame(values).add_prefix("x").assign(y=100 * values[:, 17] + values.sum(axis=1))
    data = prepared(frame, "y", folds=1)
    model = fit_model(data, hidden=[])
    open_panel(browser, tmp_path, model, data)
    displayed = [label.text for label in browser.find_elements("css selector", ".control label")]
    assert (displayed[0], displayed.count("")) == ("x17", 10)
    assert_follows_python(browser, model, data)


@pytest.mark.slow
@pytest.mark.parametrize("network", [{"hidden": [3]}, {"additive": True, "interactions": 0}])
def test_counts_with_exposure_and_calendar_cycles_give_the_python_prediction(
    browser, prepared, tmp_path, network
):
    rng, row_count = np.random.default_rng(0), 400
    seconds = rng.integers(0, 1500 * 86_400, row_count)
    opened = pd.Timestamp("1968-01-01") + pd.to_timedelta(seconds, unit="s")
    years = rng.uniform(0.2, 3, row_count).round(2)
    rate = 1 + 3 * (opened.day_of_week > 4) + opened.hour / 6 + opened.month / 3
    frame = pd.DataFrame({"opened": opened, "years": years, "claims": rng.poisson(rate * years)})
    data = prepared(frame, "claims", {"exposure": "years"}, folds=1)
    model = fit_model(data, "poisson", **network)
    assert len(model.encoding.cycles) == 3
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data)


@pytest.mark.slow
def test_a_wide_block_diagonal_silu_ensemble_gives_the_python_prediction(
    browser, prepared, mixed, tmp_path
):
    data = prepared(mixed, "price", {"drop": "side"}, folds=1)
    model, rng = fit_model(data, hidden=[2]), np.random.default_rng(0)

    def build_member():
        later = [block_diag(*rng.normal(size=(3, 64, 64)) / 8) for _ in range(2)]
        kernels = [rng.normal(size=(len(model.encoding.names), 192)) / 3, *later]
        kernels.append(rng.normal(size=(192, 1)) / 8)
        return Network([(k, rng.normal(size=k.shape[1]) / 8) for k in kernels], "silu")

    model = replace(model, networks=[build_member() for _ in range(8)])
    assert sum(build_panel(model, data)["arraySizes"]) < 4 * model.member_weight_count
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data, 1e-5)


@pytest.mark.slow
def test_the_default_network_gives_the_python_prediction(browser, prepared, mixed, tmp_path):
    # With little noise, `auto` could choose narrow networks.
    noisy = mixed.assign(
        price=mixed["price"] + np.random.default_rng(0).uniform(0, 150, len(mixed))
    )
    data = prepared(noisy, "price", {"drop": "side"}, folds=1)
    request = FitRequest(
        data.get_fit_data(data.train_indices),
        data.target,
        data.schema.preprocessor,
        NetworkSettings(effort="low"),
        0,
    )
    (model,) = fit_models([request])
    model = replace(model, calibration=Calibration(model.target, np.ones(10)))
    assert model.activation == "silu"
    open_panel(browser, tmp_path, model, data)
    assert_follows_python(browser, model, data, 1e-5)


@pytest.fixture
def sales_panel(browser, prepared, sales, tmp_path):
    """An open panel for a linear model. The town "Rare" is in one training row."""
    frame = sales().astype({"town": "str"}).assign(side=["train"] * 150 + ["test"] * 50)
    frame.loc[0, "town"], frame.loc[199, "town"] = "Rare", "New"
    data = prepared(frame, "price", split={"column": "side"}, folds=1)
    model = fit_model(data, hidden=[], max_steps=30)
    open_panel(browser, tmp_path, model, data)
    return model, data


def find_control(browser, label):
    return browser.find_element("xpath", f"//div[label='{label}']/*[2]")


def get_note(browser, label):
    return browser.find_element("xpath", f"//div[label='{label}']/p").text


@pytest.mark.slow
def test_history_navigation_keeps_the_fields_and_the_prediction_in_step(browser, sales_panel):
    model, data = sales_panel
    Select(browser.find_element("id", "start")).select_by_index(3)
    Select(find_control(browser, "town")).select_by_visible_text("Rare")
    find_control(browser, "area").send_keys(Keys.CONTROL, "a", Keys.NULL, "77")
    browser.back()
    browser.forward()
    row = get_reference_row(browser, data).assign(
        town=find_control(browser, "town").get_property("value"),
        area=float(find_control(browser, "area").get_property("value")),
    )
    assert_shows_prediction(browser, model, row)


@pytest.mark.slow
def test_typed_values_are_predicted_and_doubtful_ones_are_flagged(browser, sales_panel):
    model, data = sales_panel
    row = get_reference_row(browser, data)
    for text, value, note in [("123.45", 123.45, ""), ("-20", -20, "Outside the training range")]:
        find_control(browser, "area").send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        assert_shows_prediction(browser, model, row.assign(area=value))
        assert get_note(browser, "area").partition(",")[0] == note
    find_control(browser, "area").send_keys("e")
    assert get_note(browser, "area").startswith("Enter a number")
    assert_shows_prediction(browser, model, row.assign(area=-20))
    for town, note in [("Rare", "Too rare to have an input"), ("New", "In no training row")]:
        Select(find_control(browser, "town")).select_by_visible_text(town)
        assert get_note(browser, "town").startswith(note)
    Select(find_control(browser, "town")).select_by_visible_text("Aby")
    assert get_note(browser, "town") == ""


@pytest.mark.slow
def test_a_non_negative_target_has_no_negative_bound(browser, sales_panel, tmp_path):
    model, data = sales_panel
    calibration = replace(model.calibration, residuals=100 * model.calibration.residuals)
    open_panel(browser, tmp_path, replace(model, calibration=calibration), data)
    assert browser.find_element("id", "interval").text.startswith("80% interval: 0 to")


@pytest.mark.slow
def test_contributions_of_an_additive_prediction_equal_the_closed_form(browser, sales_panel):
    model, data = sales_panel
    Select(browser.find_element("id", "start")).select_by_index(5)
    find_control(browser, "area").send_keys(Keys.CONTROL, "a", Keys.NULL, "190")
    details = browser.find_element("id", "contributions")
    details.find_element("tag name", "summary").click()
    WebDriverWait(browser, 30, 0.05).until(lambda _: details.get_attribute("aria-busy") == "false")
    result, panel = json.loads(details.get_attribute("data-result")), build_what_if(model, data)
    row = get_reference_row(browser, data).assign(area=190.0).iloc[0]
    background = data.get_features(panel.background_indices)
    baseline = model.predict(background).mean()
    expected = [
        model.predict(background.assign(**{c.column: row[c.column]})).mean() - baseline
        for c in panel.controls
    ]
    assert_allclose([result["baseline"], *result["values"]], [baseline, *expected], atol=0.05)


@pytest.mark.slow
def test_the_sticky_prediction_never_covers_the_focused_control_on_a_phone(browser, sales_panel):
    phone = {"width": 320, "height": 480, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    covered = browser.execute_script(
        """
        return [...document.querySelectorAll(".control :is(input, select)")].filter((field) => {
          scrollBy(0, field.getBoundingClientRect().top - 40);
          field.focus();
          const box = field.getBoundingClientRect();
          return document.elementFromPoint(box.left + box.width / 2, box.top + 2) !== field;
        });
        """
    )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert covered == []


def build_image_dataset(prepared, side, row_count):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (row_count, side * side)) * (
        rng.random((row_count, side**2)) < 0.3
    )
    frame = pd.DataFrame(pixels).add_prefix("p").assign(y=pixels[:, :3].argmax(axis=1))
    return prepared(frame, "y", {"image_shape": [side, side]}, folds=1, scaling="shared")


@pytest.mark.slow
def test_drawing_on_a_picture_gives_the_python_prediction(browser, prepared, tmp_path):
    data = build_image_dataset(prepared, 5, 200)
    model = fit_model(data, hidden=[3])
    open_panel(browser, tmp_path, model, data)
    row, canvas = get_reference_row(browser, data), browser.find_element("id", "picture")
    assert_shows_prediction(browser, model, row)
    browser.find_element("id", "clear").click()
    # One pixel to the right of the middle one.
    move = ActionChains(browser, 0).move_to_element_with_offset(
        canvas, canvas.size["width"] // 5, 0
    )
    move.click().perform()
    assert_shows_prediction(browser, model, (row * 0).assign(p13=255))

    # One pointer event at each end of the top row.
    browser.find_element("id", "clear").click()
    offset = 2 * canvas.size["width"] // 5
    stroke = ActionChains(browser, 0).move_to_element_with_offset(canvas, -offset, -offset)
    stroke.click_and_hold().move_to_element_with_offset(canvas, offset, -offset).release().perform()
    assert_shows_prediction(browser, model, (row * 0).assign(**{f"p{k}": 255 for k in range(5)}))


def with_width(model, units, output_scale=1):
    """The model's encoding before one hidden layer of this width."""
    rng, (inputs, *_, outputs) = np.random.default_rng(0), model.members[0].sizes
    layers = [(rng.normal(size=s), np.zeros(s[1])) for s in [(inputs, units), (units, outputs)]]
    layers[1][0][:] *= output_scale
    return replace(model, networks=[Network(layers)])


@pytest.mark.parametrize("units", [10, 128, 1024, 300_000])
def test_the_panel_stays_small_with_600_levels(prepared, sales, units):
    frame = sales(3000).assign(street=[f"street {k % 600}" for k in range(3000)])
    data = prepared(frame, "price", folds=1)
    panel = build_panel(with_width(fit_model(data, hidden=[], members=1), units), data)
    assert len(json.dumps(panel)) < MAX_PANEL_BYTES
    assert bool(panel) == (units < 300_000)
    if units == 10:
        assert max(len(control.get("options", ())) for control in panel["controls"]) >= 595


def test_the_panel_stays_small_with_784_pixels(prepared):
    data = build_image_dataset(prepared, 28, 40)
    model = fit_model(data, hidden=[], members=1, trainer="rprop")
    panels = [build_panel(with_width(model, units), data) for units in (128, 4096)]
    assert [panel["image"] for panel in panels] == [[28, 28], None]
    assert all(len(json.dumps(panel)) < MAX_PANEL_BYTES for panel in panels)
