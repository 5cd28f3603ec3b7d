from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import woe_spark as ws
from tests.reporting.hard_cases import JAPANESE, LONG, UPPER

# Without a font for Japanese, Matplotlib draws boxes of about the same width.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from")


def bin_labels(figure):
    return [label.get_text().replace("\n", " ") for label in figure.axes[1].get_xticklabels()]


def faults(figure):
    FigureCanvasAgg(figure).draw()
    texts = [*figure.axes[1].get_xticklabels(), *figure.legends[0].get_texts()]
    texts += [text for axes in figure.axes for text in (*axes.texts, axes._left_title)]
    boxes = [
        (text.get_text(), (text.get_bbox_patch() or text).get_window_extent())
        for text in texts
        if text.get_text()
    ]
    outside = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    return outside + [
        (a, b) for (a, box), (b, other) in combinations(boxes, 2) if box.overlaps(other)
    ]


@pytest.mark.parametrize("name", [LONG, JAPANESE, UPPER, "LIMIT_BAL", "tiny", "town"], ids=len)
def test_no_text_overprints(hard, name):
    assert faults(hard.plot(name)) == []


def test_six_tree_bins_of_limit_bal_have_whole_labels(public):
    frame, _ = public("taiwan.csv")
    model = ws.fit(frame[["LIMIT_BAL", "target"]], "target", method="tree", max_bins=6)
    figure = model.plot("LIMIT_BAL")
    assert faults(figure) == []
    assert bin_labels(figure) == model.table()["label"].tolist()[:6]


def test_a_large_tree_shows_its_first_splits(loans):
    rows = loans[["income", "default"]]
    figure = ws.fit(rows, "default", method="tree", max_bins=30, min_share=0.01).plot("income")
    assert faults(figure) == []
    assert figure.axes[2].get_title("left") == "The first 20 of 29 splits"
