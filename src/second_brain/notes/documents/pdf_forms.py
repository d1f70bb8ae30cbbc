"""What is filled in on a PDF form, which is no part of the page's text."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from second_brain.notes.documents.pdf_columns import with_parts
from second_brain.notes.documents.pdf_lines import Line, Part, annotations

_TICKED = (pdfium_c.FPDF_FORMFIELD_CHECKBOX, pdfium_c.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (pdfium_c.FPDF_FORMFIELD_TEXTFIELD, pdfium_c.FPDF_FORMFIELD_COMBOBOX, pdfium_c.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13


def with_form_values(lines: list[Line], page: pdfium.PdfPage, foot: float) -> list[Line]:
    """A value joins the label beside it. Without one it gets a line of its own, with the field's name."""
    lines = list(lines)
    for name, value, is_box, box in _fields(page) if page.formenv else ():
        top, bottom = max(box.top, box.bottom) - foot, min(box.top, box.bottom) - foot
        own = Part(box.left, box.right, value)
        level = [at for at, line in enumerate(lines) if bottom < line.top - line.size / 2 < top]
        beside = [at for at in level if _has_room(lines[at], own, is_box)]
        if beside:
            at = min(beside, key=lambda at: min(abs(part.right - own.left) for part in lines[at].parts))
            lines[at] = with_parts(lines[at], tuple(sorted((*lines[at].parts, own))))._replace(stands_alone=True)
        else:
            above = [at for at, line in enumerate(lines) if line.top > bottom]
            at = min(reversed(above), key=lambda at: lines[at].top, default=-1) + 1
            text = f"{value} {name}" if is_box else f"{name.rstrip(':')}: {value}"
            lines.insert(at, Line(text, top, bottom, top - bottom, (own._replace(text=text),), stands_alone=True))
    return lines


def _has_room(line: Line, field: Part, is_box: bool) -> bool:
    """A box may stand before its label. A field between two labels of one part would follow the wrong one."""
    before = [part for part in line.parts if part.left < field.left]
    is_inside = any(part.right > field.right + line.size for part in before)
    return bool(line.parts if is_box else before) and not is_inside


def _fields(page: pdfium.PdfPage) -> Iterator[tuple[str, str, bool, Any]]:
    form = page.formenv
    for widget in annotations(page, pdfium_c.FPDF_ANNOT_WIDGET):
        kind = pdfium_c.FPDFAnnot_GetFormFieldType(form, widget)
        if kind in _TICKED:
            value = "☑" if pdfium_c.FPDFAnnot_IsChecked(form, widget) else "☐"
        elif kind in _WRITTEN and not pdfium_c.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
            value = _string(pdfium_c.FPDFAnnot_GetFormFieldValue, form, widget)
        else:
            continue
        name = _string(pdfium_c.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        if value and pdfium_c.FPDFAnnot_GetRect(widget, box := pdfium_c.FS_RECTF()):
            yield name or _string(pdfium_c.FPDFAnnot_GetFormFieldName, form, widget), value, kind in _TICKED, box


def _string(getter: Any, form: Any, widget: Any) -> str:
    size = getter(form, widget, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(form, widget, ctypes.cast(buffer, ctypes.POINTER(pdfium_c.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", errors="replace").split())
