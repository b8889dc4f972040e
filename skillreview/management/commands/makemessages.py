from typing import Any

from django.core.management.commands import makemessages


class Command(makemessages.Command):
    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=say"]

    def handle(self, *arguments: Any, **options: Any) -> None:
        super().handle(*arguments, **options | {"extensions": ["py", "html", "svg"]})
