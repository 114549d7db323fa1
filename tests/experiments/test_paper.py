import pytest

import shic
from support.toy_experiments import metrics

PUBLISHED = {
    ("weak", "hard_vs_neutral"): 0.9772,
    ("moderate", "hard_vs_neutral"): 1.0,
    ("strong", "hard_vs_neutral"): 0.999,
    ("weak", "hard_vs_soft"): 0.7978,
}
PUBLISHED_RANGES = {"sweep_vs_neutral": (0.9533, 0.9862), "sweep_vs_unselected": (0.9593, 1)}
TOLERANCE = 0.02


@pytest.mark.slow
def test_shic_matches_its_paper_at_equilibrium(tmp_path):
    # With the paper's 1,000 replicates, hard against soft has a standard error of 0.01.
    larger = "test_sets.weak.replicates=5000"
    shic.run("equilibrium", tmp_path, set=["methods=shic", "models=[]", larger])
    found = {key[1:3]: value for key, value in metrics(tmp_path).items() if key[3] == "auc"}
    print(*found.items(), sep="\n")
    assert {key: found[key] for key in PUBLISHED} == pytest.approx(PUBLISHED, abs=TOLERANCE)
    for (_, task), value in found.items():
        low, high = PUBLISHED_RANGES.get(task, (0, 1))
        assert low - TOLERANCE <= value <= high + TOLERANCE
