"""Renders the report as one HTML page that needs no other file and no network."""

import html
import importlib.util
import textwrap
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from autoens.atomic import replacing
from autoens.report.content import ParameterShares, content
from autoens.report.text import number
from autoens.summary import Summary

if TYPE_CHECKING:
    from autoens.explain.importance import Importance


@dataclass(frozen=True)
class Report:
    html: str = field(repr=False)

    @classmethod
    def of(
        cls, summary: Summary, parameters: ParameterShares | None = None, importance: Importance | None = None
    ) -> Report:
        """The page says how to get whichever of the two dear sections is not given."""
        return cls(template().render(content(summary, parameters, importance), plotly=_plotly_script()))

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as temporary:
            temporary.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="autoens report" sandbox="allow-scripts" style="width:100%;height:80vh;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


@cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "count": "{:,}".format, "setting": _setting}
    return environment.get_template("report.html")


def _setting(value: Any) -> str:
    return (
        f"{value:.3g}" if isinstance(value, float) else textwrap.shorten(str(value), 120, placeholder=" ...")
    )


def _plotly_script() -> str:
    """Read from the installed package, without the cost of importing it."""
    package = importlib.util.find_spec("plotly")
    assert package and package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
