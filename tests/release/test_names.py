import re
from collections import Counter


def test_no_two_classes_share_a_name(checkout):
    files = [path for folder in ("dotstore", "plugins") for path in (checkout / folder).rglob("*.py")]
    names = Counter(name for path in files for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()))
    assert names and [name for name, count in names.items() if count > 1] == []
