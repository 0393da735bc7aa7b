from pathlib import Path
from typing import Any

from jinja2 import Template

from stereoforge.io.atomic import replacing


def write_page(path: Path, module_file: str, **values: Any) -> None:
    """Fill in the HTML template that lies beside a module and shares its name. Values are escaped."""
    template = Template(Path(module_file).with_suffix(".html").read_text("utf-8"), autoescape=True, trim_blocks=True)
    with replacing(path) as partial:
        partial.write_text(template.render(values), "utf-8", errors="replace")
