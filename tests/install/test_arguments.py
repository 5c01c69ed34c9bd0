"""Every public function, with one argument spoilt at a time, gives an error and does not crash.

The functions come from the headers, so a new one is tested at once. If the usual arguments below
do not suit it, give it some in SPECIAL."""
import ctypes
import json
import math
import os
import random
import signal
from ctypes import CFUNCTYPE, POINTER, byref, c_double, c_int32, c_int64, c_void_p
from functools import cache

import pytest
from api import FUNCTIONS, ROWS, array, attempt, handle_kind, strings, succeed, text

NUTS = 6
SAMPLING = 1
LARGEST = 2**63 - 1
draw = random.Random(1)
CSV = "y,x,arm,u,v\n" + "".join(
    f"{i % 3 and draw.randrange(1, 9)},{draw.random():.3f},{'ab'[i % 2]},{i % 7},{i % 5}\n"
    for i in range(ROWS)
)


@CFUNCTYPE(c_int32, c_void_p, c_int64, POINTER(c_void_p))
def one_chunk(payload, index, chunk):
    chunk[0] = None if index else handle("design")
    return 0


@CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)
def sum_over_one(payload, values, length):
    return 0


@CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)
def discard(payload, text, size):
    return 0


def make(name, **chosen):
    """The handle that a function gives."""
    arguments, _ = succeed(name, defaults, **chosen)
    kinds = FUNCTIONS[name].parameters
    (key,) = (key for key in arguments if handle_kind(kinds[key][:-1]))
    return arguments[key][0]


def call(name, **chosen):
    return succeed(name, defaults, **chosen)[0]


MAKERS = {
    "report": "zic_request_run",
    "result": "zic_request_operations",
    "design": "zic_design_from_formula",
    "table": "zic_table_parse_csv",
    "tests": "zic_fit_test_terms",
    "graph": "zic_graph_from_indices",
    "mesh": "zic_mesh_build",
    "responses": "zic_responses_from_dense",
}


@cache
def handle(kind):
    if kind == "error":
        error = c_void_p()
        attempt("zic_spec_new", {"family": -1, "zeros": 0, "spec": None, "error": byref(error)})
        return error.value
    made = make(MAKERS.get(kind, f"zic_{kind}_new"))
    if kind == "distribution":
        call("zic_distribution_set", distribution=made)
    return made


@cache
def posterior(formula="y ~ x + arm | 1"):
    spec = make("zic_spec_new")
    call("zic_spec_set_method", spec=spec, method=NUTS)
    call("zic_spec_set_warmup", spec=spec, iterations=50)
    call("zic_spec_set_draws", spec=spec, draws=50)
    return make("zic_fit_new", spec=spec, design=formula_design(formula))


def formula_design(formula):
    return make("zic_design_from_formula", formula=text(formula))


@cache
def mixed():
    return make("zic_fit_new", design=formula_design("y ~ x + (1 | u) | 1"))


def field():
    design = formula_design("y ~ x + matern(u, v) | 1")
    call("zic_design_set_mesh_lengths", design=design, largest_edge=3.0, extension=1.0)
    return {"fit": make("zic_fit_new", design=design), "design": design, "time": math.nan}


def on_arrays():
    return {"design": make("zic_design_new")}


def grouped():
    return {"design": call("zic_design_add_grouping")["design"]}


def sampled():
    return {"design": call("zic_design_set_weights", kind=SAMPLING)["design"]}


def mesh_tables():
    cells = {"vertices": "u,v\n-9,-9\n40,-9\n-9,40\n", "triangles": "a,b,c\n1,2,3\n"}
    tables = {k: make("zic_table_parse_csv", bytes=text(v), size=len(v)) for k, v in cells.items()}
    return tables | {"design": formula_design("y ~ matern(u, v)")}


def saved():
    path = text("fit.json")
    call("zic_fit_save", path=path)
    return {"path": path}


def as_json():
    buffer = call("zic_fit_to_json")["buffer"]
    return {"text": buffer, "length": len(ctypes.string_at(buffer))}


def written():
    with open("table.csv", "w") as file:
        file.write(CSV)
    return {"path": text("table.csv")}


def new_column():
    return {"table": make("zic_table_new"), "length": ROWS}


def outlines():
    table = make("zic_table_new", rows=1)
    polygon = strings("POLYGON ((0 0, 6 0, 6 4, 0 0))")
    arguments = FUNCTIONS["zic_table_add_text"].parameters
    (cells,) = (key for key, kind in arguments.items() if kind == "const char *const *")
    call("zic_table_add_text", table=table, length=1, **{cells: polygon})
    return {"table": table}


def edges():
    pairs = "from,to\na,b\nb,c\n"
    return {"table": make("zic_table_parse_csv", bytes=text(pairs), size=len(pairs))}


def gal_file():
    with open("areas.gal", "w") as file:
        file.write("2\n1 1\n2\n2 1\n1\n")
    return {"path": text("areas.gal")}


def means_by_arm():
    means = make("zic_means_new")
    call("zic_means_set_by", means=means, columns=text("arm"))
    return {"means": means}


def scattered(prime):
    return array(c_double, [i * i % prime for i in range(ROWS)])


def ready_request():
    request = make("zic_request_new")
    call("zic_request_set", request=request)
    call("zic_request_set_table", request=request)
    return {"request": request}


def counts_file(name="counts.mtx", content=None):
    with open(name, "w") as file:
        file.write(content or f"%%MatrixMarket matrix coordinate real general\n1 {ROWS} 1\n1 1 3\n")
    return {"path": text(name)}


def counts_table():
    counts = "a\n" + "1\n" * ROWS
    return {"counts": make("zic_table_parse_csv", bytes=text(counts), size=len(counts))}


# By the function's name, or failing that by how it begins.
SPECIAL = {
    "zic_bootstrap_new": lambda: {"clusters": None, "length": 0, "replicates": 20},
    "zic_choice_parse": lambda: {"name": text("nb")},
    "zic_comparison_new": lambda: {
        "fits": array(c_void_p, [handle("fit")] * 2),
        "designs": array(c_void_p, [handle("design")] * 2),
        "count": 2,
    },
    "zic_comparison_": lambda: {"second": 1},
    "zic_cross_validate": lambda: {
        "fits": array(c_void_p, [handle("fit")]),
        "designs": array(c_void_p, [handle("design")]),
        "count": 1,
        "folds": 2,
        "groups": None,
        "length": 0,
    },
    "zic_design_add_area_field": lambda: on_arrays() | {"kind": 3},
    "zic_design_add_group_effect": grouped,
    "zic_design_add_point_field": lambda: on_arrays() | {"kind": 6},
    "zic_design_add_stage": sampled,
    "zic_design_add_group_weights": sampled,
    "zic_design_add_": on_arrays,
    "zic_design_set_graph": lambda: {"design": formula_design("y ~ car(u)")},
    "zic_design_set_graph_from_table": lambda: edges() | {"id": None},
    "zic_design_set_mesh_from_tables": mesh_tables,
    "zic_design_set_strata": sampled,
    "zic_design_set_weight_scaling": sampled,
    "zic_design_set_matrix": on_arrays,
    "zic_design_set_offset": on_arrays,
    "zic_design_set_trials": on_arrays,
    "zic_design_set_weights": on_arrays,
    "zic_design_set_": lambda: {"design": formula_design("y ~ matern(u, v)"), "count": 4},
    "zic_fit_criterion_difference": lambda: {
        "first": posterior(),
        "second": posterior(),
        "statistic": 7,
    },
    "zic_fit_draws": lambda: {"fit": posterior()},
    "zic_fit_effect_": lambda: {"fit": mixed()},
    "zic_fit_effects": lambda: {"fit": mixed()},
    "zic_fit_field_grid": lambda: field() | {"boundary": None, "cells": 4},
    "zic_fit_field_": field,
    "zic_fit_from_json": as_json,
    "zic_fit_kept_": lambda: {"fit": posterior("y ~ x + (1 | u) | 1")},
    "zic_fit_latent_covariance": lambda: {"fit": mixed()},
    "zic_fit_load": saved,
    "zic_fit_new_from": lambda: {"length": 4},
    "zic_fit_pointwise_criterion": lambda: {"fit": posterior()},
    "zic_fit_sampler_values": lambda: {"fit": posterior()},
    "zic_fit_save": lambda: {"path": text("fit.json")},
    "zic_fit_test_contrasts": lambda: {"rows": 1},
    "zic_fit_with_sandwich": lambda: {"clusters": None, "length": 0},
    "zic_formula_new": lambda: {"text": text("y ~ x")},
    "zic_graph_from_table": edges,
    "zic_graph_from_indices": lambda: {"areas": 7},
    "zic_means_add_value": lambda: {"means": make("zic_means_new"), "value": text("0.5")},
    "zic_means_contrasts": means_by_arm,
    "zic_mesh_build": lambda: {"points": 9, "largest_edge": 20.0, "extension": 1.0},
    "zic_mesh_new": lambda: {"vertices": 3, "corners": array(c_int32, [0, 1, 2])}
    | {"x": array(c_double, [0, 1, 0]), "y": array(c_double, [0, 0, 1])},
    "zic_peers_new": lambda: {"count": 1},
    "zic_prediction_check": lambda: {"replicates": 20},
    "zic_prediction_diagnostics": lambda: {"space": text("u,v")},
    "zic_prediction_frequencies": lambda: {"length": 5},
    "zic_prediction_from_parameters": lambda: {"length": 4},
    "zic_prediction_residual_quantiles": lambda: {"length": 5},
    "zic_prediction_risks": lambda: {"by": text("arm")},
    "zic_prediction_set_term": lambda: {
        "prediction": make(
            "zic_prediction_new", fit=mixed(), design=formula_design("y ~ x + (1 | u) | 1")
        ),
        "term": text("(1 | u)"),
    },
    "zic_constant_": lambda: {"kind": text("link"), "name": text("logit")},
    "zic_fit_describe": lambda: {"name": text("terms")},
    "zic_model_parse": lambda: {"name": text("zinb")},
    "zic_request_new": lambda: {"operation": text("fit")},
    "zic_request_options": lambda: {"operation": text("fit")},
    "zic_request_run": ready_request,
    "zic_request_set": lambda: {"name": text("formula"), "value": text("y ~ x | 1")},
    "zic_request_set_table": lambda: {"name": text("data")},
    "zic_result_find": lambda: {"name": text("name")},
    "zic_result_write": lambda: {"sink": discard},
    "zic_responses_from_table": counts_table,
    "zic_responses_read": counts_file,
    "zic_responses_read_names": lambda: counts_file("names.txt", "gene\n"),
    "zic_responses_from_dense": lambda: {"matrix": array(c_double, [i % 4 for i in range(ROWS)])},
    "zic_responses_from_sparse": lambda: {"starts": array(c_int64, [0, 1])},
    "zic_scorer_score": lambda: {"labels": strings("0.5", "a"), "count": 2, "length": 2},
    "zic_scorer_set_term": lambda: {
        "scorer": make("zic_scorer_new", fit=mixed()),
        "term": text("(1 | u)"),
    },
    "zic_spec_new": lambda: {"zeros": 1},
    "zic_spec_parse_prior": lambda: {"statement": text("coef ~ normal(0, 1)")},
    "zic_spec_set_chains": lambda: {"chains": 1},
    "zic_spec_set_draws": lambda: {"draws": 50},
    "zic_spec_set_max_depth": lambda: {"depth": 5},
    "zic_spec_set_thin": lambda: {"thin": 1},
    "zic_spec_set_warmup": lambda: {"iterations": 50},
    "zic_stepwise_new": lambda: {"criterion": 3},
    "zic_table_add_": new_column,
    "zic_table_borrow_numeric": new_column,
    "zic_table_outlines": outlines,
    "zic_table_read_areas": gal_file,
    "zic_table_parse_csv": lambda: {"bytes": text(CSV), "size": len(CSV)},
    "zic_table_read_csv": written,
    "zic_table_read_csv_descriptor": lambda: written()
    and {"descriptor": os.open("table.csv", os.O_RDONLY)},
}
INDICES = set("index column row model first second term threshold field kept".split())
# These may be NULL by a rule that another function's comment gives.
OPTIONAL = {"payload", "buffer", "needed", "options"}
BY_NAME = {
    "rows": lambda: ROWS,
    "capacity": lambda: 1 << 16,
    "formula": lambda: text("y ~ x + arm | 1"),
    "hypothesis": lambda: text("x = 0"),
    "encoding": lambda: text("UTF-8"),
    "next": lambda: one_chunk,
    "allreduce": lambda: sum_over_one,
    "callback": lambda: None,
    "payload": lambda: None,
    "x": lambda: scattered(13),
    "y": lambda: scattered(17),
}
BY_KIND = {
    "int32_t": lambda: 0,
    "int64_t": lambda: 1,
    "uint64_t": lambda: 1,
    "double": lambda: 0.5,
    "const char *": lambda: text("x"),
    "const char *const *": lambda: strings(*["x"] * ROWS),
    "const double *": lambda: array(c_double, [1] * ROWS),
}


def defaults(name, chosen):
    keys = [key for key in SPECIAL if key == name or key[-1] == "_" and name.startswith(key)]
    chosen = (SPECIAL[keys[0]]() if keys else {}) | chosen

    def usual(key, kind):
        if handle_kind(kind):
            return handle(handle_kind(kind))
        if key in INDICES and kind == "int64_t":
            return 0
        if key in BY_NAME and not kind.endswith("**"):
            return BY_NAME[key]()
        return BY_KIND.get(kind, lambda: array(c_void_p, []))()

    parameters = FUNCTIONS[name].parameters.items()
    return {
        key: chosen[key] if key in chosen else usual(key, kind)
        for key, kind in parameters
        if kind != "zic_error **"
    }


def spoilt(function, arguments, exact):
    """Each argument's bad values, and whether the function must refuse them."""
    for key, value in arguments.items():
        kind = function.parameters[key]
        if kind == "int64_t":
            yield key, -LARGEST, True
            if not key.endswith("stride"):
                yield key, -1, key in exact or key in {"length", "count", "rows", "size", "index"}
            # No function can tell that a buffer is smaller than it is said to be.
            told = key in {"capacity", "size"} or function.name == "zic_fit_from_json"
            sizes = key in exact or key.endswith("stride") or key in {"rows", "index", "column"}
            yield from [] if told else [(key, 2**61, sizes), (key, LARGEST, sizes)]
            yield from [(key, value + step, True) for step in (-1, 1) if key in exact]
        elif kind == "int32_t":
            yield key, -(2**31), key != "verbose"
            yield key, 2**31 - 1, False
        elif kind == "double":
            yield from [(key, bad, key not in {"at", "time"}) for bad in (math.nan, -math.inf)]
            yield key, math.inf, False
        elif kind != "uint64_t" and value is not None:
            yield key, None, "NULL" not in function.comments and key not in OPTIONAL


def is_refusal(function, result, message):
    if "error" in function.parameters and function.parameters["error"] == "zic_error **":
        return result != 0 and bool(message)
    if function.name in {"zic_error_status"} or function.result == "void":
        return True
    return result is None or result == -1 or result != result


def try_spoilt_arguments(name, log):
    function = FUNCTIONS[name]
    if function.result == "void":
        return attempt(name, dict.fromkeys(function.parameters))
    if "struct Arrow" in " ".join(function.parameters.values()):
        arguments = dict.fromkeys(function.parameters, array(c_void_p, []))
        del arguments["error"]
        trials = [(key, None, True) for key in arguments]
        trials += [("table", arguments["table"], True)] if "table" in arguments else []
    else:
        arguments, exact = succeed(name, defaults)
        trials = list(spoilt(function, arguments, exact))
    outputs = [key for key in arguments if handle_kind(function.parameters[key][:-1])]
    for key, value, must_refuse in trials:
        print(json.dumps(f"crashed on `{key}` = {value}"), file=log, flush=True)
        changed = arguments | {output: array(c_void_p, [1]) for output in outputs} | {key: value}
        result, message = attempt(name, changed)
        refused = is_refusal(function, result, message)
        assert refused or not must_refuse, f"accepts `{key}` = {value}"
        if message:
            assert not any(changed[k] and changed[k][0] for k in outputs), f"`{key}`: handle unset"
            assert attempt(name, changed | {"error": None})[0] == result, "needs `error`"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_spoilt_arguments(name, tmp_path):
    with open(tmp_path / "log", "w+") as log:
        child = os.fork()
        if child == 0:
            try:
                signal.alarm(60)
                os.chdir(tmp_path)
                try_spoilt_arguments(name, log)
                os._exit(0)
            except Exception as failure:
                print(json.dumps(str(failure)), file=log, flush=True)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        log.seek(0)
        assert status == 0, json.loads((log.readlines() or ['"crashed"'])[-1])


def test_every_export_is_declared_with_a_comment():
    folder = os.environ["LD_LIBRARY_PATH"].split(":")[0]
    listed = os.popen(f"nm -D --defined-only --without-symbol-versions '{folder}/libzicount.so'")
    assert {word for word in listed.read().split() if word.startswith("zic_")} == set(FUNCTIONS)
