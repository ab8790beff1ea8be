"""A comparison or a history as HTML."""

from synth_gate.language import speaking
from synth_gate.report.html.page import page
from synth_gate.report.overviews import Overview


def overview_html(overview: Overview) -> str:
    with speaking(overview.language):
        return page("overview.html", overview=overview)
