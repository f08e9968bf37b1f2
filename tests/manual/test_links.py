"""Every link in the README and in docs leads to a file, and to a heading if it names one. Web links are not tried."""
import re

import pytest
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def without_fenced_code(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """Spells each heading as GitHub does, which numbers a heading's repeats from 1."""
    anchors = set()
    for heading in re.findall(r"^#+ (.*)", without_fenced_code(page), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading)
        anchor = first = re.sub(r"[^\w -]", "", words).lower().replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", without_fenced_code(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def target_of(link, page):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def is_broken(link, page):
    target, anchor = target_of(link, page), link.partition("#")[2]
    return not target.exists() or bool(anchor) and anchor not in anchors_of(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert [link for link in links_of(page) if is_broken(link, page)] == []


def test_readme_lists_every_page():
    readme, *manual = PAGES
    listed = {target_of(link, readme) for link in links_of(readme)}
    assert [page for page in manual if page not in listed] == []


def test_missing_files_and_headings_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `--check` option\n## Twice\n## Twice\n```sh\n# comment\n```\n"
                    "[a](#the---check-option) [b](page.md#twice-1) [c](#comment) [d](gone.md) `[e](code)`\n")
    assert [link for link in links_of(page) if is_broken(link, page)] == ["#comment", "gone.md"]
