"""Web pages and e-books."""

import zipfile

import pytest

import sagelib
from sagelib.errors import UserError


def texts(path):
    return list(sagelib.read(path, sentences=False)["text"])


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<head><title>题</title><style>p{}</style><body><script>a='<p>假'</script><p>天<b>亮</b>了<p>走",
            ["天亮了", "走"],
        ),
        ("<div>一<br><br>&nbsp;&nbsp;二<div>三</div>四</div><table><tr><td>五<td>六</table>", list("一二三四五六")),
        ("<p>\n  天亮\n  了 old\n river</p><pre>一\n二</pre>", ["天亮了 old river", "一", "二"]),
        ("<p>水<ruby>浒<rp>(</rp><rt>hǔ</rt></ruby>&lt;传&gt;<!-- 注 --><sup><a href='#n'>1</a></sup>", ["水浒<传>"]),
        ("<p>水<ruby>浒<rt>hǔ</ruby>传</body></html><p>后记", ["水浒传", "后记"]),
        ("<nav>首页</nav><p hidden>藏</p><p>见<span style='DISPLAY: none'>藏</span></p>", ["见"]),
        ("<p><img src=a>王<img src=b>至。</p><p><img src=c></p>", ["王〓至。"]),
        ("<p>僧<span class='lb'>T01n0001_p0001a01</span>至<a class='noteAnchor'>[1]</a></p>", ["僧至"]),
        pytest.param("<font>" * 5000 + "深", ["深"], id="deep"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(page, expected, tmp_path):
    (tmp_path / "a.html").write_text(page, "utf-8")
    assert texts(tmp_path / "a.html") == expected


@pytest.mark.parametrize(("named", "encoding"), [("gb2312", "gbk"), ("big5", "big5"), ("gb2312", "utf-8")])
def test_an_old_page_is_read_in_the_encoding_that_it_has(named, encoding, tmp_path):
    text = "那一年的春天來得很晚，河上的冰到三月還沒有化。"
    (tmp_path / "a.htm").write_text(f'<meta charset="{named}"><p>{text}</p>', encoding)
    assert texts(tmp_path / "a.htm") == [text]


def test_a_folder_leaves_out_our_marked_pages_and_the_parts_of_a_saved_page(saved_finder, tmp_path):
    (tmp_path / "a_files").mkdir()
    (tmp_path / "a_files" / "frame.html").write_text("广告", "utf-8")
    (tmp_path / "a.html").write_text("天亮了。", "utf-8")
    sagelib.write(sagelib.load(saved_finder).predict(sagelib.read(tmp_path)), tmp_path / "marked.html")
    assert texts(tmp_path) == ["天亮了。"]


def book(path, **changes):
    pages = {"nav": "nav.xhtml", "a": "text/%E4%BA%8C.xhtml", "b": "text/z.xhtml"}
    items = "".join(f'<item id="{key}" href="{name}" properties="{key}"/>' for key, name in pages.items())
    order = "".join(f'<itemref idref="{key}"/>' for key in ("nav", "b", "a"))
    files = {
        "META-INF/container.xml": '<container xmlns="urn:c"><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": f'<package xmlns="urn:p"><manifest>{items}</manifest><spine>{order}</spine></package>',
        "OPS/nav.xhtml": "<p>目录</p>",
        "OPS/text/二.xhtml": '<title/><p>船<span epub:type="pagebreak">7</span>来了。</p>',
        "OPS/text/z.xhtml": '<?xml version="1.0"?><html><p>天亮了。</p></html>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | changes).items():
            if content is not None:
                archive.writestr(name, content)
    return path


def test_a_book_is_read_in_its_own_order(tmp_path):
    assert texts(book(tmp_path / "a.epub")) == ["天亮了。", "船来了。"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"META-INF/encryption.xml": '<e><CipherReference URI="OPS/text/z.xhtml"/></e>'}, "z.xhtml: is locked by DRM"),
        ({"OPS/text/z.xhtml": None}, "z.xhtml: .* is missing"),
        ({"OPS/book.opf": "<"}, "cannot be read as an e-book"),
        ({"OPS/text/z.xhtml": " " * 2 * 10**6}, "once unpacked, and the limit is 1 MB"),
    ],
)
def test_a_book_that_cannot_be_read_whole_is_refused(changes, message, tmp_path, monkeypatch):
    monkeypatch.setattr("sagelib.storage.files.MAX_BYTES", 10**6)
    with pytest.raises(UserError, match=message):
        texts(book(tmp_path / "a.epub", **changes))
