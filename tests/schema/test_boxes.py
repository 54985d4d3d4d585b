"""Which columns are a picture's boxes, and which their classes."""

import pytest

from tests.support.files import encoded, picture

BOX, WHOLE = [0.1, 0.2, 0.5, 0.6], [0.0, 0.0, 1.0, 1.0]
CORNERS = ("ymin", "xmin", "ymax", "xmax")


def classes(dataset, records):
    image = encoded(picture(16, 16))
    opened = dataset([{"image": image} | record for record in records])
    return opened, {each.name: each.boxes for each in opened.profile().objects.classes}


def corners(prefix, box, count=1):
    return {prefix + corner: [at] * count for corner, at in zip(CORNERS, box, strict=True)}


@pytest.mark.parametrize("counts", [(1, 1, 1), (1, 1, 3)])
@pytest.mark.parametrize(
    "whole",
    [
        {"bbox": WHOLE, "label": 7, "text": "a caption"},
        corners("crop/", WHOLE) | {"class/text": "street", "label": 7},
        {"file_name": "a.png", "caption/text": "a caption", "label": 7},
    ],
)
def test_what_is_said_of_the_whole_picture_leaves_the_objects_alone(dataset, whole, counts):
    records = [whole | {"objects/bbox": BOX * n, "objects/label": [2] * n} for n in counts]
    opened, found = classes(dataset, records)
    assert found == {"2": sum(counts)}
    assert opened[0].decode("label").shape == ()


def test_a_list_of_boxes_wins_under_any_name(dataset):
    records = [
        {"bbox": WHOLE, "label": 7, "faces/bbox": BOX * n, "faces/name": ["ann"] * n}
        for n in (1, 2, 1)
    ]
    assert classes(dataset, records)[1] == {"ann": 4}


def test_a_single_box_takes_the_label_and_not_the_caption(dataset):
    records = [{"bbox": BOX, "label": 7, "text": f"caption {n}"} for n in range(3)]
    assert classes(dataset, records)[1] == {"7": 3}


def test_any_text_that_lines_up_with_several_boxes_names_them(dataset):
    records = [corners("", BOX, n) | {"text": ["word"] * n} for n in (1, 2, 3)]
    assert classes(dataset, records)[1] == {"word": 6}


def test_each_picture_names_its_classes_with_its_own_vocabulary(dataset):
    image = encoded(picture(16, 16))
    record = {
        f"{side}/{name}": value
        for side in ("left", "right")
        for name, value in {"image": image, "objects/bbox": BOX, "objects/label": [0]}.items()
    }
    opened = dataset([record], vocab={"left/*/label": ["cat"], "right/*/label": ["bus"]})
    assert {each.name: each.boxes for each in opened.profile().objects.classes} == {
        "cat": 1,
        "bus": 1,
    }


@pytest.mark.parametrize("other", ["depth", "albedo", "depth_image"])
def test_boxes_are_measured_on_the_main_picture(dataset, other):
    sizes = {other: 8, "image": 400}
    pictures = {name: encoded(picture(side, side)) for name, side in sizes.items()}
    assert dataset([pictures | {"objects/bbox": BOX}]).profile().objects.large == 1
