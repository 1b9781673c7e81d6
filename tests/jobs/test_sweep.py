import numpy as np
import pytest

import statloom
from statloom.errors import Cancelled
from tests.small_world import noise, put, put_districts, rows


@pytest.fixture(autouse=True)
def world():
    put("rain", rows(noise(1)))
    put("crops", rows(noise(1) + 0.6 * noise(2)))
    put("crops-in-grams", rows(1000 * (noise(1) + 0.6 * noise(2))))
    for seed in range(10, 22):
        put(f"idle-{seed}", rows(noise(seed)))


def test_it_finds_the_planted_link_and_neither_chance_nor_copies(tmp_path):
    result = statloom.sweep(period=2020, out=tmp_path)
    links = result.links.filter(response_cube="crops")

    assert links["predictor_cube"].to_list() == ["rain"]
    # Rain carries 1 / (1 + 0.6²) of the variance of crops.
    assert links["explains_alone"].item() == pytest.approx(1 / 1.36, abs=0.1)
    assert not result.links["response_cube"].str.starts_with("idle").any()
    assert not result.links["predictor_cube"].str.starts_with("idle").any()
    assert result.responses.filter(cube="crops")["left_out_as_leaks"].item() == "crops-in-grams"
    assert "Every link" in (tmp_path / "report.html").read_text("utf-8")


def test_pure_noise_gives_no_link():
    result = statloom.sweep(period=2020, exclude=["rain", "crops", "crops-in-grams"])

    assert result.links.is_empty()
    assert "No single dataset" in result.html()


def test_a_later_period_never_predicts_an_earlier_one():
    put("early", rows(np.array(noise(1)) + 0.6 * noise(3), period="2019/20"))

    assert statloom.sweep(
        period=2020, only="early", exclude=[f"idle-{n}" for n in range(10, 22)]
    ).links.is_empty()


def test_an_interrupted_sweep_resumes_to_the_same_result():
    def stop(stage, done, total):
        if stage == "Studying each indicator" and done == 4:
            raise Cancelled("Stopped.")

    whole = statloom.sweep(period=2020)
    with pytest.raises(Cancelled):
        statloom.sweep(period=2020, progress=stop)

    resumed = statloom.sweep(period=2020)

    assert (whole.n_resumed, resumed.n_resumed) == (0, 4)
    assert resumed.to_dict() == whole.to_dict()


def test_indicators_that_only_share_their_districts_are_not_linked(tmp_path):
    put_districts(tmp_path)
    for seed in range(30, 40):
        put(f"local-{seed}", rows(np.repeat(noise(seed, 12), 10) + 0.3 * noise(seed + 50)))

    result = statloom.sweep(period=2020, exclude=[f"idle-{n}" for n in range(10, 22)])

    assert len(result.regions.keys) == 12
    assert result.links.filter(response_cube="crops")["predictor_cube"].to_list() == ["rain"]
    assert not result.links["response_cube"].str.starts_with("local").any()
