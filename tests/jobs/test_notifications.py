import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

from reportgen.jobs.history import History
from tests.jobs.nights import SALES, sales

BEND = 0.25  # enough for a warning of nonlinearity, and for no other


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refused = self.path in self.server.down
        if not refused:
            self.server.received.append(message | {"path": self.path})
        self.send_response(500 if refused else 200)
        self.end_headers()

    def log_message(self, *arguments):
        """The test's output has no use for an access log."""


@pytest.fixture
def hook(shop, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.down = [], set()
        server.url = f"json://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        shop.configure(SALES + f"notify = '{server.url}/hook'\n")
        yield server
        server.shutdown()


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mailbox = Mailbox()
    mailbox.url = f"mailto://127.0.0.1:{port}?from=audit@example.org&to=team@example.org"
    server = Controller(mailbox, hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    yield mailbox
    server.stop()


def test_only_news_and_failures_are_sent(shop, hook):
    shop.night()
    shop.night()
    assert hook.received == []
    shop.night(curve=BEND)
    shop.night(curve=BEND)
    (shop.folder / "sales.csv").unlink()
    shop.run()
    news, failure = hook.received
    assert "nonlinearity" in news["message"]
    assert (failure["type"], "sales.csv" in failure["message"]) == ("failure", True)


@pytest.mark.parametrize(
    ("option", "sent"), [("mute = 'stale-data'", 0), ("notify_on = 'failure'", 0), ("notify_on = 'always'", 2)]
)
def test_what_is_sent_can_be_chosen(shop, hook, option, sent):
    shop.configure(SALES + f"notify = '{hook.url}'\n{option}")
    shop.night()
    shop.run()
    assert len(hook.received) == sent


def test_a_finding_that_comes_and_goes_is_sent_only_twice(shop, hook):
    for curve in (BEND, 0) * 2 + (BEND,):
        shop.night(curve=curve)
    assert "nonlinearity" in [finding["code"] for finding in shop.audit()["findings"]]
    assert sum("[nonlinearity]" in message["message"] for message in hook.received) == 2


def test_mail_has_the_pdf_and_users_text_stays_text(shop, mailbox):
    shop.configure(SALES + f"notify = '{mailbox.url}'\nformats = ['pdf']")
    sales(1, curve=BEND).rename(columns={"price": "<b>가격"}).to_csv(shop.folder / "sales.csv", index=False)
    assert shop.run().exit_code == 0
    (mail,) = mailbox
    (pdf,) = [part for part in mail.walk() if part.get_content_type() == "application/pdf"]
    assert "sales" in mail["Subject"]
    assert pdf.get_content() == (shop.output / "sales" / "latest.pdf").read_bytes()
    assert "<b>가격" in mail.get_body(["plain"]).get_content()
    assert mail.get_body(["html"]) is None


def test_a_failed_delivery_is_reported_and_retried_where_it_failed(shop, hook, monkeypatch):
    monkeypatch.setenv("HOOK", f"{hook.url}/hunter2")
    shop.configure(SALES + f"notify = ['{hook.url}/up', '${{HOOK}}']")
    hook.down.add("/hunter2")
    ran = shop.night(curve=BEND)
    assert ran.exit_code == 3
    assert "Notification 2 of 2 was not delivered" in ran.stderr
    assert "500" in ran.stderr
    assert len(shop.runs()) == 1
    assert "not been delivered" in shop.index()
    stored = b"".join(path.read_bytes() for path in shop.output.rglob("*") if path.is_file())
    assert b"hunter2" not in stored + ran.output.encode()

    hook.down.clear()
    assert [shop.night(curve=BEND).exit_code for _ in range(2)] == [0, 0]
    assert [message["path"] for message in hook.received] == ["/up", "/hunter2"]
    assert hook.received[0]["message"] == hook.received[1]["message"]
    assert "not been delivered" not in shop.index()


@pytest.mark.parametrize(("url", "complaint"), [("${UNSET_HOOK}", "UNSET_HOOK"), ("nosuch://hunter2", "can't use")])
def test_a_message_waits_for_its_url_to_be_mended(shop, hook, url, complaint):
    shop.configure(SALES + f"notify = '{url}'")
    ran = shop.night(curve=BEND)
    assert complaint in ran.stderr
    assert "hunter2" not in ran.output
    shop.configure(SALES + f"notify = '{hook.url}'")
    shop.night(curve=BEND)
    assert len(hook.received) == 1


def test_news_survives_an_interruption_between_storing_and_sending(shop, hook, monkeypatch):
    def interrupt(history):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(History, "refresh_latest", interrupt)
        shop.night(curve=BEND)
    assert (len(shop.runs()), hook.received) == (1, [])
    shop.night(curve=BEND)
    assert "nonlinearity" in hook.received[0]["message"]


@pytest.mark.parametrize("typo", ["targett = 'revenue'", "target = 'revenue", "[jobs.other"])
def test_a_broken_job_file_is_sent_once_and_marks_the_index_until_it_is_mended(shop, hook, typo):
    sound = SALES + f"notify = [\n  '{hook.url}',\n]\n"
    shop.configure(sound)
    shop.night()
    shop.configure(sound + typo)
    assert [shop.night().exit_code for _ in range(2)] == [2, 2]
    assert [message["type"] for message in hook.received] == ["failure"]
    assert "the job file can’t be used" in shop.index()
    assert "Nothing needs attention" not in shop.index()
    shop.configure(sound)
    shop.night()
    assert ["works again" in message["title"] for message in hook.received] == [False, True]
    assert "Nothing needs attention" in shop.index()


def test_a_failure_is_sent_once_and_so_is_its_end(calendar):
    calendar.play(sales(1), *(sales(n).drop(columns="revenue") for n in (2, 3)), sales(4))
    assert calendar.told == [1, 3]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame, cell: frame.assign(price=frame.price.astype(object).mask(frame.index == 7, cell)),
        lambda frame, cell: frame.assign(revenue=[f"{cell} {'abc'[row % 3]}" for row in frame.index]),
        lambda frame, cell: frame.assign(
            region=frame.region.mask(frame.index < 60, [f"{cell} {n}" for n in frame.index])
        ),
        lambda frame, cell: frame.rename(columns={"revenue": cell}),
    ],
    ids=["stray note", "failure", "new levels", "no header"],
)
def test_a_message_never_quotes_a_cell(calendar, spoil):
    calendar.play(sales(1), spoil(sales(2), "ring me on 555-0199"))
    assert calendar.told == [1]
    assert "555-0199" not in calendar.messages[1]


def test_the_pdf_can_be_kept_back(shop, mailbox):
    shop.configure(SALES + f"notify = '{mailbox.url}'\nformats = ['pdf']\nattach = false")
    shop.night(curve=BEND)
    assert [part.get_content_type() for mail in mailbox for part in mail.walk()] == ["text/plain"]
