"""Print docs/options.md from the options' declarations."""

from woe_spark.config.card import CardOptions
from woe_spark.config.describing import SECTIONS, choices_of

INTRODUCTION = """\
# Options

<!-- Made by `python scripts/options_page.py > docs/options.md`. -->

An option has one name everywhere: `max_bins=` in Python, `max_bins` in a TOML file and
`--max-bins` as a flag. In flags, lists are comma-separated, and `--no-classic` turns a switch off.

Flags override the file. `[variables.NAME]` in the file, or `variables={"NAME": {...}}` in Python,
overrides both for one variable. There, an option that the variable's method or type cannot honour
is refused. A general option applies only to the variables that it suits.
[conf/example.toml](../conf/example.toml) shows a whole file."""

print(INTRODUCTION)
for title, options in (SECTIONS | {"Scorecard": CardOptions}).items():
    print(f"\n## {title}\n\n| option | default | choices | meaning |\n|---|---|---|---|")
    for name, field in options.model_fields.items():
        value = field.default
        default = "" if value in (None, [], {}) else f"`{str(value).lower()}`"
        choices = " ".join(f"`{choice}`" for choice in choices_of(field.annotation))
        print(f"| `{name}` | {default} | {choices} | {field.description} |")
