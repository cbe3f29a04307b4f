import pytest

from multiref_compass.history.training_order import UnknownOrderError, training_order


@pytest.mark.parametrize(
    "names",
    [
        "step-500 step-1k step-2k step-5k",
        "step-500 1k 2k 5k",
        "100k 500k 900K 1M 1.5M 2M 1B",
        "step-1000 2000 3000 final",
        "model_9 model_10 model_last",
        "final_run-900 final_run-1k final_run-final",
        "epoch-0.25 epoch-0.5 epoch-1 epoch-1.0e1",
        "v1.9 v1.10 v2.0",
        "step-9e3 step-1e4",
        "epoch=1-step=900-loss=0.31 epoch=2-step=100-loss=0.2",
        "2026-12-30 2027-01-02",
        "wan2.1-14b-900 wan2.1-14b-1k",
        "base final",
        "base",
    ],
)
def test_names_are_put_in_the_order_of_training(names):
    assert training_order(names.split()[::-1]) == names.split()


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("base tuned", "share no pattern"),
        ("step-500 epoch-2", "share no pattern"),
        ("step-1 step-2 best", "share no pattern"),
        ("step-1 step-1-ema", "share no pattern"),
        ("step-1k step-1000", "the same number"),
        ("step-1 final last", "may be the last"),
        ("loss=0.3-step=100 loss=0.2-step=200", "surely counts"),
        ("30-12-2026 02-01-2027", "surely counts"),
        ("500k 1M 2Mtok", "share no pattern"),
        ("fid-30 fid-20", "surely counts"),
        ("rank0 rank1", "surely counts"),
        ("ckpt-1.9 ckpt-1.10", "1.10 may come before"),
    ],
)
def test_names_that_do_not_show_it_are_refused(names, reason):
    with pytest.raises(UnknownOrderError, match=reason):
        training_order(names.split())
