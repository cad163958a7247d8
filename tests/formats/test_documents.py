import shutil

import pytest

from taxo_platform.domain.documents import Document
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import read_documents

MARKDOWN = """---
author: me
---
# On *pears*

Pears are [pome
fruits](http://example.org/pome) &amp; <b>soft</b>. ![](pear.png)

```python
print("code")
```

- Nashi
  - `Hosui`
- Quince

| Kind | Taste |
|---|---|
| Bosc | sweet |
"""


def test_markdown_loses_its_markup(saved):
    lines = ["On pears", "Pears are pome fruits & soft.", "Nashi", "Hosui", "Quince", "Kind", "Taste", "Bosc", "sweet"]
    assert list(read_documents(saved(MARKDOWN, "a.md"))) == [Document("a.md", "On pears", "\n".join(lines))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", '{"id": 7, "title": "Figs", "text": "Dry.\\nSweet."}\n{"text": "Soft."}\n'),
        ("d.csv", 'ID;Title;Text;Year\n7;Figs;"Dry.\nSweet.";2020\n;;Soft.;\n'),
        ("d.txt", 'id\ttitle\ttext\n7\tFigs\t"Dry.\nSweet."\n\t\tSoft.\n'),
    ],
)
def test_rows_are_documents(saved, name, content):
    first, second = read_documents(saved(content, name))
    assert first == Document("7", "Figs", "Dry.\nSweet.")
    assert (second.id.startswith(f"{name}:"), second.text) == (True, "Soft.")


def test_a_folder_and_its_archive_give_the_same(saved, tmp_path):
    for name, content in {"a.txt": "Figs, *dried*.\r\n", "b.md": "Pears.", "c.png": b"\x89PNG\0", "d.txt": ""}.items():
        saved(content, f"docs/{name}")
    wanted = [Document("a.txt", "a", "Figs, *dried*."), Document("b.md", "b", "Pears.")]
    shutil.make_archive(tmp_path / "docs", "zip", tmp_path / "docs")
    assert list(read_documents(tmp_path / "docs")) == wanted
    assert set(read_documents(tmp_path / "docs.zip")) == set(wanted)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("d.jsonl", '{"text": "a"}\n{"text": \n', "d.jsonl, line 2 is not valid JSON"),
        ("d.jsonl", '{"text": "a"}\n{"title": "b"}\n', "line 2 has no text"),
        ("d.csv", "id,body\n1,a\n", "no column 'text'; its first row holds 'id', 'body'"),
        ("d.csv", "id,text\n1,a\n1,b\n", "line 3 has the id '1', and so has d.csv, line 2"),
        ("d.md", "~~~\ncode\n~~~\n", "holds no text"),
        ("d.pdf", "%PDF-1.7", "is a PDF"),
    ],
)
def test_bad_documents(saved, name, content, words):
    with pytest.raises(InputError, match=words):
        list(read_documents(saved(content, name)))
