"""Each group's false-positive, false-negative and selection rates."""

from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.group_rates import GroupRates


def describe_group_rates(
    section: Section, target: Target, rates_by_column: list[GroupRates]
) -> None:
    for number, rates in enumerate(rates_by_column, 1):
        assert target.classes is not None
        assert target.positive is not None
        _describe_column(
            section, f"rates_by_column_{number}", rates, target.classes[target.positive]
        )


def _describe_column(section: Section, name: str, rates: GroupRates, positive_class: str) -> None:
    label = section.get_label(rates.column)
    gaps = [
        f'the {gap.rate_name} is {gap.high_rate:.1%} for "{gap.high_group}" against '
        f'{gap.low_rate:.1%} for "{gap.low_group}"'
        for gap in rates.gaps
    ]
    if gaps:
        sentence = f"Groups by {label} differ by more than chance: {'; '.join(gaps)}."
        section.findings.append(sentence)
    else:
        sentence = (
            f"No two groups by {label} differ by more than chance in these rates. Where the "
            "intervals are wide, a real difference can go undetected."
        )
    section.add_text(sentence)
    section.add_figure(
        name,
        "rates_by_column",
        rates.table,
        f'A row is selected if it is predicted to be "{positive_class}". The false positive rate '
        "is the fraction of the other class that is selected, and the false negative rate the "
        f'fraction of "{positive_class}" that is not. Lines are 95% Wilson intervals.',
        column=label,
    )
    caption = f"The rates by {label}, with the bounds of their 95% intervals."
    section.add_table(f"{name}_table", rates.table, caption, shown=50, folded=True, digits=3)
