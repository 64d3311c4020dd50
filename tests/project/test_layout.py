"""The helper's folders are layers, in the order of the table in ARCHITECTURE.md."""

import re
import unittest

from harness import ROOT


class TestLayers(unittest.TestCase):
    def test_no_folder_includes_one_above_it(self):
        table = (ROOT / "ARCHITECTURE.md").read_text().split("| Elsewhere |")[0]
        folders = [ROOT / name for name in re.findall(r"(?m)^\| `(\w+/\w+)/`", table)]
        self.assertEqual(set(folders), {path.parent for top in ("src", "plugin") for path in ROOT.glob(f"{top}/*/*.c")})
        names = [folder.name for folder in folders]
        upwards = [f"{path.relative_to(ROOT)} includes {included}/"
                   for level, folder in enumerate(folders) for path in sorted(folder.glob("*.[ch]"))
                   for included in re.findall(r'#include "(\w+)/', path.read_text()) if included in names[:level]]
        self.assertEqual(upwards, [])
