"""The program that made the stored checkpoint of a `Flow`. Its queries must stay as they are."""

import json
from pathlib import Path

import spex


def flow_of_records(**options):
    records = list(map(tuple, json.loads(Path("records.json").read_bytes())))
    flow, columns = spex.Flow(**options), ["k", "v:int", "x:float", "ts:timestamp"]
    s = flow.stream("s", records, columns=columns, order=("ts", 3))
    streams = [
        s.bsort(("v", 4)),
        s.aggregate(size=20, advance=10, group_by="k", total="SUM(x)"),
        s.join(s, band=2, on="k"),
        s.resample(s, band=3, mean="AVG(x)"),
        s.sample(0.5).quality(latency={100: 1, 200: 0}),
    ]
    results = [each.collect() for each in streams]
    flow.run()
    return results
