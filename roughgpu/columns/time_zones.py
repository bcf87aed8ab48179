"""The offsets of the time zones that have well-known names."""

import re

NAMES = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "AST EDT",
    -3.5: "NST",
    -3: "ADT ART BRT",
    -2.5: "NDT",
    -2: "BRST",
    0: "Z UT UTC GMT WET",
    1: "CET MET WEST BST WAT",
    2: "CEST MEST EET SAST CAT",
    3: "EEST MSK EAT TRT",
    5: "PKT",
    7: "ICT WIB",
    8: "AWST HKT SGT MYT PHT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
"""By hours east of Greenwich. IST is left out: India, Ireland and Israel all use it."""
MINUTES = {name: int(60 * hours) for hours, names in NAMES.items() for name in names.split()}
OFFSET = re.compile(r"(?i)(?:utc|gmt)?([+-])([01]?\d|2[0-3]):?([0-5]\d)?")


def minutes_east(zone: str) -> int | None:
    """The offset of a zone like ``CET``, ``+0100`` or ``GMT+01:00``, if it is known."""
    if match := OFFSET.fullmatch(zone):
        return int(match[1] + "1") * (60 * int(match[2]) + int(match[3] or 0))
    return MINUTES.get(zone.upper())
