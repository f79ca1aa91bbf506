"""Write a figure as a journal wants it: a PDF with TrueType fonts, and a PNG at 300 dpi."""

from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import pypdfium2
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

DPI, QUICK_DPI = 300, 150
TRUETYPE, DRAWN_GLYPHS = 42, 3  # PostScript's numbers for the types of font


def _laid_out(figure: Figure) -> Bbox:
    """Fix where everything stands, and return the box around it, in inches."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)  # with any engine, even "none", saving draws twice
    for legend in figure.legends:  # or it would follow the saved box's edge, onto the label
        anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted())
        legend.set_bbox_to_anchor(anchor.frozen(), figure.transFigure)
    return figure.get_tightbbox().padded(0.05)


def _as_pdf(figure: Figure, box: Bbox, font_type: int, dpi: int) -> bytes:
    file = BytesIO()
    with mpl.rc_context({"pdf.fonttype": font_type}):
        figure.savefig(
            file, format="pdf", dpi=dpi, bbox_inches=box, metadata={"CreationDate": None}
        )
    return file.getvalue()


def save_figure(figure: Figure, png: Path, pdf: Path, label: str, quick: bool = False) -> None:
    """Write both files, with the kind of data along the foot. The PNG is a print of the PDF."""
    dpi = QUICK_DPI if quick else DPI
    # Below the canvas, where it can meet no label or legend; the saved box takes it in.
    figure.text(0.995, -0.004, label, ha="right", va="top", fontsize=7, color="0.35")
    # With no engine of its own, a figure would get the style's back, and be laid out again.
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        box = _laid_out(figure)
        content = _as_pdf(figure, box, TRUETYPE, dpi)
        if b"NotoSansCJK" in content:  # it has no TrueType outlines, so some viewers would refuse
            content = _as_pdf(figure, box, DRAWN_GLYPHS, dpi)
    pdf.write_bytes(content)
    with pypdfium2.PdfDocument(content) as document:
        image = document[0].render(dpi / 72, rev_byteorder=True).to_pil()
        image.save(png, dpi=(dpi, dpi), compress_level=2)
