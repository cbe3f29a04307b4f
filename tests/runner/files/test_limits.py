"""The work and memory that a file takes follow its real content, or it is refused."""

import io
import os
import resource
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import psutil
import pytest

from multiref_compass.errors import InputError
from multiref_compass.files.sheets import read_sheet
from multiref_compass.files.sheets.text import read_bytes, read_text
from multiref_compass.files.sheets.workbook import worksheets

SHEET = "xl/worksheets/sheet1.xml"


def test_small_file_takes_little_memory(tmp_path):
    (tmp_path / "small").write_text("a,b\n1,2\n")
    tracemalloc.start()
    read_bytes(tmp_path / "small")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def test_stream_without_end_is_refused_and_not_cut_short():
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        read_bytes(Path("/dev/zero"), 2**20)


def test_file_that_does_not_fit_in_memory_is_named(tmp_path):
    (path := tmp_path / "big.csv").touch()
    os.truncate(path, 500 * 2**20)
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**26, before[1]))
    try:
        with pytest.raises(InputError, match=r"big\.csv is too large for the memory"):
            read_text(path)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def workbook(tmp_path, change=lambda xml: xml, rows=3, packing=zipfile.ZIP_STORED, **cells):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["id"], *([700 + number] for number in range(rows))]:
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w", packing) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == SHEET else old.read(name))
    return tmp_path / "t.xlsx"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"</sheetData>", b"", "is damaged"),
        (b"<v>701</v>", b"<v>1e999</v>", "is damaged"),
        (b"<v>701</v>", b"<v>seven</v>", "is damaged"),
        (b't="n"><v>701', b't="s"><v>701', "is damaged"),
        (b't="n"><v>701', b's="99"><v>701', "is damaged"),
        (b'<row r="3"', b'<row r="2"', "row 2 follows row 2"),
        (b'<row r="2"', b'<row r="2000000000"', "past the limit"),
    ],
)
def test_damaged_sheet_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(workbook(tmp_path, lambda xml: xml.replace(old, new)), ["id"])


def test_flipped_byte_deep_in_a_sheet_is_refused(tmp_path):
    path = workbook(tmp_path, rows=2000)
    path.write_bytes(path.read_bytes().replace(b"<v>1700</v>", b"<v>1701</v>"))
    with pytest.raises(InputError, match="is damaged"):
        read_sheet(path, ["id"])


def test_tiny_file_of_endless_blank_cells_is_refused(tmp_path):
    def padded(xml):
        return xml.replace(b"</row>", b"<c/>" * 10**6 + b"</row>")

    with pytest.raises(InputError, match="unpacks to more than"):
        read_sheet(workbook(tmp_path, padded, packing=zipfile.ZIP_DEFLATED), ["id"])


def test_empty_cells_and_rows_are_never_made(tmp_path):
    path = workbook(tmp_path, rows=1, XFD1="note", XFC2=" ", XFD9=" ", A1000000="far")
    (sheet,) = worksheets(path.read_bytes(), path)
    assert list(sheet) == [(1, ["id", "note"]), (2, ["700", ""]), (1000000, ["far", ""])]


def test_cell_that_is_out_of_order_is_refused_and_not_dropped(tmp_path):
    path = workbook(tmp_path, lambda xml: xml.replace(b'r="A2"', b'r="C2"'), B2="kept")
    with pytest.raises(InputError, match="the cells of row 2 are out of order"):
        read_sheet(path, ["id"])


def test_sheet_that_understates_its_size_is_read_whole(tmp_path):
    path = workbook(tmp_path, lambda xml: xml.replace(b'ref="A1:A4"', b'ref="A1:A2"'))
    assert [row.cells["id"] for row in read_sheet(path, ["id"]).rows] == ["700", "701", "702"]


def test_blank_cells_far_to_the_right_count_towards_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("multiref_compass.files.sheets.workbook.MAX_SPANNED", 2**15)
    with pytest.raises(InputError, match="spans more than"):
        read_sheet(workbook(tmp_path, XFD2=" ", XFD3=" "), ["id"])
