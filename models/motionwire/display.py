"""How recordings, models and results show themselves in a notebook."""


class Displayed:
    """A notebook shows this as a picture, which `reports.notebook` draws."""

    def _repr_html_(self) -> str:
        # The reports import everything that they draw, so this import must wait for the call.
        from motionwire.reports.notebook import html

        return html(self)
