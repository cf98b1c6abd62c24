"""The page's summary: every stage's findings and warnings, in reading order."""

from glassnet.report.page.stored_sections import StoredSections


def collect_findings(sections: StoredSections) -> list[str]:
    """Return the findings about the networks; the first is the headline."""
    stages = ("evaluate", "explain", "prepare", "train")
    return [finding for stage in stages for finding in sections[stage]["findings"]]


def collect_other_findings(sections: StoredSections) -> list[str]:
    """Return the findings of naive Bayes as one item, then those of dimension reduction."""
    bayes = " ".join(sections["bayes"]["findings"])
    return list(filter(None, [bayes, *sections["reduce"]["findings"]]))


def collect_warnings(sections: StoredSections) -> list[tuple[str, str]]:
    """Return each distinct warning with the first stage that reported it."""
    stages: dict[str, str] = {}
    for stage, section in sections.items():
        for warning in section["warnings"]:
            stages.setdefault(warning, stage)
    return list(stages.items())
