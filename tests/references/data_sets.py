"""Writes one small invented table in the formats of Stata, SPSS and SAS, into tests/data/files.

Needs pandas and pyreadstat. Run from the checkout's root.
"""
import datetime

import pandas
import pyreadstat

FOLDER = "tests/data/files"
LABELS = {"place": {1: "urban", 2: "rural"}, "age": {98: "don't know"}}

frame = pandas.DataFrame(
    {
        "y": [1, 3, 5, 7, 4, None],
        "place": [1, 1, 2, 2, 2, 1],
        "age": [20, 20, 30, 30, 98, 40],
        "drink": ["café", "café", "tea", "tea", "", "tea"],
        "day": [datetime.date(2020, 2, day) for day in (18, 18, 20, 20, 20, 21)],
    }
)
for version in (114, 118):
    frame.assign(day=pandas.to_datetime(frame["day"])).to_stata(
        f"{FOLDER}/visits-{version}.dta",
        version=version,
        write_index=False,
        convert_dates={"day": "td"},
        value_labels=LABELS,
    )
pyreadstat.write_sav(
    frame.fillna({"y": 99}),
    f"{FOLDER}/visits.sav",
    variable_value_labels=LABELS,
    missing_ranges={"y": [99]},
)
pyreadstat.write_xport(frame, f"{FOLDER}/visits.xpt")
