"""A model in Python that Rust calls."""

import threading

import fixture
import pyarrow as pa
import pytest
import torch


def test_a_module_finds_events_without_being_trained():
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(1), torch.nn.Dropout(1), torch.nn.AvgPool1d(4), torch.nn.Flatten())
    model[2].eval()
    [event] = pa.table(fixture.detect(model, ["wren"])).to_pylist()
    assert list(event.values()) == ["dawn", 2, 4, "wren", pytest.approx(1, abs=1e-4)]
    assert ([part.training for part in model], model[0].num_batches_tracked) == ([True, True, False, True], 0)


@pytest.mark.parametrize(
    "convert", [torch.Tensor.bfloat16, torch.Tensor.long, lambda it: it.mT.contiguous().mT.numpy()]
)
def test_predictions_are_stitched(convert):
    def model(images):
        assert threading.current_thread() is threading.main_thread() and not torch.is_grad_enabled()
        return convert(images * 2)

    assert fixture.stitch(model).tolist() == (2 * torch.arange(35).reshape(5, 7)).tolist()


def test_predictions_become_a_geotiff(tmp_path):
    model = torch.nn.Conv2d(1, 2, 1, bias=False)
    model.weight.data = torch.tensor([2.0, -1.0]).reshape(2, 1, 1, 1)
    pixels, place = fixture.segment(model, tmp_path)
    scene = torch.arange(35.0).reshape(5, 7)
    assert torch.allclose(pixels, torch.stack([2 * scene, -scene]))
    assert list(place) == [5e5, 2, 0, 4e6, 0, -2]


def test_a_models_exception_comes_back_as_it_is():
    with pytest.raises(ZeroDivisionError):
        fixture.stitch(lambda _: 1 / 0)


def test_wrong_models_are_refused():
    with pytest.raises(TypeError, match="`model`.*expected a callable"):
        fixture.stitch("weights.pt")
    with pytest.raises(TypeError, match="one tensor"):
        fixture.stitch(lambda images: (images, images))
    with pytest.raises(fixture.Error, match="must give 3 dimensions"):
        fixture.stitch(lambda images: images[0])
    with pytest.raises(fixture.Error, match="only while Python waits"):
        list(fixture.keeps_its_model(lambda images: images))
