"""An import's refusal advises options of the command. On the page, those are fields."""

import re

from django import forms

_FIELDS = {
    **{name: name for name in ("timezone", "decimal", "dates", "sheet")},
    **dict.fromkeys(["set", "host", "job"], "values"),
    "column": "columns",
    "fields": "header",
}
# The options that a field's label can stand for in a sentence. The others are followed by what to type.
_WHOLE = re.compile(r"(Pass |pass it as )?--(timezone|decimal|dates|sheet|fields)(?: [\w-]+ or --\2 [\w-]+)?")
_VERBS = {"Pass ": "Fill in ", "pass it as ": "give it as ", None: ""}


def reworded(refusal: str, form: forms.Form) -> str:
    return _WHOLE.sub(lambda found: f"{_VERBS[found[1]]}“{form[_FIELDS[found[2]]].label}”", refusal)


def fields_advised(refusal: str, form: forms.Form) -> list[forms.BoundField]:
    names = (_FIELDS[option] for option in re.findall(r"--(\w+)", refusal) if option in _FIELDS)
    return [form[name] for name in dict.fromkeys(names)]
