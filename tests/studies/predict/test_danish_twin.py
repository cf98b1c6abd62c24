"""An export from a Danish Excel gives what its clean twin gives, with no settings."""

import json

import numpy as np
import pandas as pd
import pytest

HEADER = "Vej;Husnr;Postnr;Størrelse;Have;Salgsdato\r\n"


@pytest.fixture(scope="module")
def table(sales):
    base, rng = sales(150), np.random.default_rng(2)
    return pd.DataFrame(
        {
            "Vej": rng.choice(["Søndergade", "Åboulevarden", "H.C. Ørsteds Vej"], 150),
            "Husnr": [f"{n}{rng.choice(['', '', '', 'A', 'B'])}" for n in rng.integers(1, 99, 150)],
            "Postnr": base["town"].map({"Aby": "0800", "Bro": "2100", "Cap": "8000"}),
            "Størrelse": base["area"].round(1),
            "Have": base["garden"].map({"no": "Nej", "yes": "Ja"}),
            "Salgsdato": base["sold"],
            "Pris": base["price"].round().astype(int) * 1000,
        }
    )


@pytest.fixture(scope="module")
def equivalent_projects(project, table):
    danish = table.assign(Pris=[f"{price:,}".replace(",", ".") for price in table["Pris"]])
    danish["Have"] = [
        word.upper() if at % 7 == 0 else word for at, word in enumerate(table["Have"])
    ]
    text = danish.to_csv(
        sep=";", decimal=",", date_format="%d.%m.%Y", index=False, lineterminator="\r\n"
    )
    exported = f"Boligsalg på Sjælland;;;;;;\r\n{text};;;;;;\r\n".encode("cp1252")
    return project(table, "Pris"), project(exported, "pris")


def test_the_twins_have_the_same_metrics_and_predictions(equivalent_projects, table):
    clean, danish = (
        json.loads((t.root / "reports/study/train.json").read_bytes()) for t in equivalent_projects
    )
    assert clean == danish
    assert clean
    assert (
        equivalent_projects[0]
        .predict(table)["predicted"]
        .equals(equivalent_projects[1].predict(table)["predicted"])
    )


def test_cells_that_are_ambiguous_alone_are_read_as_in_training(equivalent_projects, table):
    output = equivalent_projects[1].predict(
        HEADER + "Søndergade;12;800;1.100;ja;03.01.2021\r\n", sep=";", decimal=","
    )
    clean = equivalent_projects[0].predict(
        HEADER.replace(";", ",") + "Søndergade,12,0800,1100,Ja,2021-01-03\n"
    )
    assert output["predicted"][0] == clean["predicted"][0]
    assert "Postnr" not in output["flags"][0]
