import matplotlib.pyplot as plt
import numpy as np
import pypdfium2
import pytest
from matplotlib.figure import Figure
from PIL import Image

from lib.draw.saving import save_figure
from lib.draw.style import use_style


def test_a_legend_below_the_panels_stays_above_the_data_label(tmp_path):
    figure = Figure(layout="constrained")
    figure.subplots().plot([0, 1], color="red", label="line")
    figure.legend(loc="outside lower left", frameon=False, labelcolor="red")
    save_figure(figure, tmp_path / "a.png", tmp_path / "a.pdf", "Simulated data")
    red, green, blue = np.moveaxis(plt.imread(tmp_path / "a.png"), 2, 0)
    legend_rows = np.flatnonzero((red - green > 0.2).any(axis=1))
    grey = (red < 0.9) & (red == blue)
    assert grey[legend_rows.max() + 1 :].any(axis=1).sum() >= 6  # the label's whole height


@pytest.mark.parametrize(
    ("title", "truetype"), [("Münster, −1 °C", True), ("Łódź, Київ", True), ("天津", False)]
)
def test_figures_are_fit_for_print(tmp_path, title, truetype):
    with plt.rc_context():
        use_style()
        figure = Figure((4, 2))
        figure.subplots().set_title(title)
        save_figure(figure, tmp_path / "a.png", tmp_path / "a.pdf", "Simulated data")
    content = (tmp_path / "a.pdf").read_bytes()
    assert (b"/FontFile2" in content, b"/Type3" in content) == (truetype, not truetype)
    assert title in pypdfium2.PdfDocument(content)[0].get_textpage().get_text_bounded()
    with Image.open(tmp_path / "a.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert image.width == pytest.approx(4 * 300, rel=0.03)


def test_a_figure_with_chinese_text_keeps_its_legend_above_the_panels(tmp_path):
    with plt.rc_context():
        use_style()
        figure = Figure((4, 2))
        axis = figure.subplots()
        axis.plot([0, 1], label="天津")
        legend = figure.legend(loc="outside upper center")
        save_figure(figure, tmp_path / "a.png", tmp_path / "a.pdf", "Simulated data")
        assert legend.get_window_extent().y0 > axis.bbox.y1
