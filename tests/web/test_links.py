import json
from urllib.parse import urlsplit

from tests.support import finish, start


def port_in(link):
    return urlsplit(link).port


def test_links_lead_to_the_port_that_was_last_served(home, repo):
    def printed(*arguments):
        return port_in(finish(start(*arguments)).ok()["link"])

    assert printed("link") == 8765
    server = start("serve", "--port", "0", "--no-browser")
    try:
        served = port_in(json.loads(server.stdout.readline())["link"])
    finally:
        server.terminate()
        server.communicate()
    assert printed("link") == printed("invite", repo, "ann@example.invalid") == served
    assert printed("link", "--port", "81") == 81
