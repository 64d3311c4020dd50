"""The manual's links lead somewhere, and every page can be reached."""

import re
import unittest

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def relative_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page.resolve(), anchor


class TestManual(unittest.TestCase):
    def test_links_and_anchors_resolve(self):
        links = [(page, *link) for page in PAGES for link in relative_links(page)]
        self.assertTrue(any(anchor for *_, anchor in links))
        broken = [f"{page.name}: {link}" for page, link, target, anchor in links
                  if not target.exists() or (anchor and anchor not in anchors(target))]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {target for _, target, _ in relative_links(ROOT / "README.md")}
        self.assertEqual([page.name for page in PAGES if page.resolve() not in listed], ["README.md"])
