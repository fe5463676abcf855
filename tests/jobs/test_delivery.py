"""The outbox against servers on this host that refuse what the real services do."""

import email
import email.policy
import json
import os
import socket
import subprocess
import sys
import threading
import zlib
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer

import apprise
import pytest
from aiosmtpd.controller import Controller

from reportgen.errors import in_language
from reportgen.jobs.delivery import MOST_WAITING, deliver
from reportgen.jobs.destination import Destination
from reportgen.jobs.message_text import Room
from reportgen.jobs.state import STATE_FILE, JobState, Message

DISCORD = "discord://1234567890/abcdefghijklmnop"
SLACK = "slack://T00000000/B00000000/abcdefghijklmnopqrstuvwx"
CLOSING = "To accept: reportgen accept jobs.toml sales\nReports: /srv/reports/sales"
PINGS = "@everyone x@here <!channel> <@123> <@&456> <at>Ann</at> @ann"


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        is_json = self.headers["Content-Type"].startswith("application/json")
        post = (json.loads(content) if is_json else {"file": content}) | {"path": self.path}
        refused = len(post.get("content", "")) > 2000 or self.server.refuses(post)
        if not refused:
            self.server.posts.append(post)
        self.send_response(400 if refused else 200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *arguments):
        """The test's output has no use for an access log."""


@pytest.fixture(autouse=True)
def only_this_host_and_no_pauses(monkeypatch):
    def look_up(host, *arguments, real=socket.getaddrinfo, **keywords):
        assert host == "127.0.0.1"
        return real(host, *arguments, **keywords)

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(apprise.URLBase, "throttle", lambda *arguments, **keywords: None)


@pytest.fixture
def web(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.posts, server.refuses = [], lambda post: False
        server.host = f"127.0.0.1:{server.server_port}"
        monkeypatch.setattr(type(apprise.Apprise.instantiate(DISCORD)), "notify_url", f"http://{server.host}")
        monkeypatch.setattr(type(apprise.Apprise.instantiate(SLACK)), "webhook_url", f"http://{server.host}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


class Mail:
    def __init__(self, port):
        self.url = f"mailto://127.0.0.1:{port}?from=audit@example.org"
        self.dead, self.boxes = set(), defaultdict(list)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.partition("@")[0] in self.dead:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        for address in envelope.rcpt_tos:
            letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.boxes[address.partition("@")[0]].append(letter)
        return "250 OK"

    def text(self, name):
        return "".join(letter.get_body(["plain"]).get_content() for letter in self.boxes[name])


@pytest.fixture
def mail():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mail = Mail(port)
    server = Controller(mail, hostname="127.0.0.1", port=port, server_hostname="localhost", data_size_limit=50_000)
    server.start()
    yield mail
    server.stop()


def news(night, body="", **more):
    return Message(title=f"Night {night}", body=f"(news {night}) {body}\n{CLOSING}", is_failure=False, **more)


def night(folder, urls, *messages):
    """As a run does it, with the outbox kept on disk in between."""
    state = JobState.read(folder)
    state.outbox, problems = deliver([*state.outbox, *messages], urls, folder)
    state.write(folder)
    return state.outbox, problems


def times_told(text, nights):
    return [text.count(f"(news {n})") for n in range(nights)]


def with_pdf(folder, size):
    (folder / "run").mkdir()
    (folder / "run" / "report.pdf").write_bytes(b"%PDF" + b"x" * size)
    return news(0, attachment="run/report.pdf")


def test_a_backlog_goes_whole_in_as_many_messages_as_discord_needs(web, tmp_path):
    assert night(tmp_path, [DISCORD], *(news(n, "word " * 120) for n in range(5))) == ([], [])
    text = "".join(post["content"] for post in web.posts)
    assert (len(web.posts), times_told(text, 5), text.count(CLOSING)) == (3, [1] * 5, 5)


@pytest.mark.parametrize("filler", ["A finding.\n", "word ", ":smile: @here "])
def test_a_long_message_loses_its_middle(web, tmp_path, filler):
    assert night(tmp_path, [DISCORD], news(0, filler * 600)) == ([], [])
    (post,) = web.posts
    assert post["content"].startswith("Night 0\r\n(news 0)")
    assert post["content"].endswith(CLOSING)
    assert "[...]" in post["content"]
    assert len(post["content"]) > 1950


@pytest.mark.parametrize(
    "url",
    [
        DISCORD,
        SLACK,
        "tgram://123456789:abcdefg_hijklmnop/100",
        "pover://user@token",
        "ntfy://localhost/topic",
        f"twilio://AC{'a' * 32}:{'b' * 32}@15550000000/15550000001",
        "kodi://localhost",
    ],
)
def test_apprise_finds_nothing_left_to_cut(url):
    service, pieces = apprise.Apprise.instantiate(url), []
    title, body = Room(service).fitted("제목 " * 200, "<가> & b_c\n" * 9000 + CLOSING)
    service.send = lambda **piece: pieces.append(piece) or True
    assert service.notify(body, title, body_format=apprise.NotifyFormat.TEXT, overflow="split")
    (piece,) = pieces
    assert piece["body"].endswith("/srv/reports/sales")
    assert "..." in piece["title"] or service.title_maxlen <= 0


def test_a_url_that_asks_for_splitting_gets_every_piece_after_an_outage(web, tmp_path):
    web.refuses = lambda post: "Reports:" in post["content"]
    assert night(tmp_path, [f"{DISCORD}?overflow=split"], news(0, "word " * 600))[1]
    web.refuses, web.posts = lambda post: False, []
    assert night(tmp_path, [f"{DISCORD}?overflow=split"]) == ([], [])
    assert "".join(post["content"] for post in web.posts).count("word") == 600


@pytest.mark.parametrize(("lang", "told"), [("en", "dropped undelivered: {}."), ("ko", "알림 {}개를")])
def test_the_outbox_is_capped_and_each_destination_hears_how_many_it_missed(web, tmp_path, lang, told):
    down_from, nights = {"/up": 99, "/late": 3, "/down": 0}, MOST_WAITING + 5
    urls = [f"json://{web.host}{path}" for path in down_from]
    for n in range(nights):
        web.refuses = lambda post, n=n: n >= down_from[post["path"]]
        waiting, _ = night(tmp_path, urls, news(n))
    assert len(waiting) == MOST_WAITING
    web.refuses, web.posts = lambda post: False, []
    with in_language(lang):
        assert night(tmp_path, urls) == ([], [])
    late, down = (post["message"] for post in web.posts)
    assert told.format(2) in late
    assert told.format(5) in down
    assert times_told(down, nights) == [0] * 5 + [1] * MOST_WAITING


@pytest.mark.parametrize("dead", ["ann", "bob", "cat", "dan"])
def test_a_dead_address_repeats_nothing_for_the_others_and_catches_up(mail, tmp_path, dead):
    urls = [f"{mail.url}&to=ann@example.org,bob@example.org&cc=cat@example.org&bcc=dan@example.org"]
    mail.dead = {dead}
    for n in range(3):
        waiting, problems = night(tmp_path, urls, news(n))
        assert (len(waiting), len(problems)) == (n + 1, 1)
    assert "example.org" not in problems[0] + (tmp_path / STATE_FILE).read_text()
    mail.dead = set()
    assert night(tmp_path, urls, news(3)) == ([], [])
    assert [times_told(mail.text(name), 4) for name in ("ann", "bob", "cat", "dan")] == [[1] * 4] * 4
    assert mail.boxes["ann"][0]["Cc"] == "cat@example.org"
    assert "dan@" not in str(mail.boxes["ann"][0])


@pytest.mark.parametrize(
    ("url", "field"),
    [
        (SLACK + "/#one/#two/#six", "channel"),
        ("mmost://{host}/token?channels=one,two,six", "channel"),
        ("ntfy://{host}/one/two/six?mode=private&retry=1&wait=0", "topic"),
    ],
)
def test_so_does_a_dead_channel_or_topic(web, tmp_path, url, field):
    urls = [url.format(host=web.host)]
    web.refuses = lambda post: "six" in post[field]
    assert all(night(tmp_path, urls, news(n))[1] for n in range(3))
    web.refuses = lambda post: False
    assert night(tmp_path, urls) == ([], [])
    for name in ("one", "two", "six"):
        assert times_told(str([post for post in web.posts if name in post[field]]), 3) == [1] * 3


@pytest.mark.parametrize("password", ["p@ss", "${PASSWORD}"])
def test_an_address_after_a_password_is_not_taken_for_part_of_it(web, tmp_path, monkeypatch, password):
    monkeypatch.setenv("PASSWORD", "p@ss/?")
    assert night(tmp_path, [f"json://audit:{password}@{web.host}/hook?:to=ann@example.org"], news(0)) == ([], [])
    assert [(post["path"], post["to"]) for post in web.posts] == [("/hook", "ann@example.org")]


def test_a_mark_is_the_same_in_every_process():
    url = "mailto://localhost?from=a@example.org&" + "&".join(
        f"{field}={','.join(f'{field}{n}@example.org' for n in range(5))}" for field in ("cc", "bcc", "reply")
    )
    program = f"from reportgen.jobs.destination import Destination; print(Destination(1, {url!r}, 'sales').mark)"
    marks = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "12"
    }
    assert marks == {Destination(1, url, "sales").mark + "\n"}


def test_a_mark_depends_on_the_recipients_and_not_on_the_password():
    first, new_password, new_recipient = (
        Destination(1, f"mailtos://audit:{password}@example.org?to={name}@example.org", "sales").mark
        for password, name in [("hunter2", "ann"), ("swordfish", "ann"), ("hunter2", "bob")]
    )
    assert first == new_password != new_recipient


def test_an_outbox_of_the_first_release_goes_only_where_it_was_missed(web, tmp_path):
    urls = [f"json://{web.host}/had", f"json://{web.host}/missed"]
    mark = f"1-{zlib.crc32(apprise.Apprise.instantiate(urls[0]).url(privacy=True).encode()):08x}"
    stored = {"title": "t", "is_failure": False, "attachment": None, "delivered_to": [mark]}
    outbox = [stored | {"body": f"(news {n})"} for n in range(30)]
    (tmp_path / STATE_FILE).write_text(json.dumps({"running": None, "failures": [], "outbox": outbox}))
    assert night(tmp_path, urls) == ([], [])
    assert [(post["path"], times_told(post["message"], 30)) for post in web.posts] == [("/missed", [1] * 30)]


def test_the_pdf_goes_to_the_services_that_take_files(web, tmp_path):
    urls = [f"json://{web.host}", DISCORD, f"mmost://{web.host}/token"]
    assert night(tmp_path, urls, with_pdf(tmp_path, 10)) == ([], [])
    hook, _, upload, chat = web.posts
    assert [each["mimetype"] for each in hook["attachments"]] == ["application/pdf"]
    assert b"%PDF" in upload["file"]
    assert "(news 0)" in chat["text"]


def test_a_refused_pdf_neither_blocks_nor_repeats_the_text(web, mail, tmp_path):
    web.refuses = lambda post: post.get("file") or post.get("attachments")
    urls = [f"json://{web.host}", DISCORD, f"{mail.url}&to=ann@example.org"]
    assert night(tmp_path, urls, with_pdf(tmp_path, 100_000)) == ([], [])
    assert [times_told(text, 1) for text in (*map(str, web.posts), mail.text("ann"))] == [[1]] * 3


@pytest.mark.parametrize("url", [DISCORD, f"{DISCORD}?format=markdown", SLACK, "mmost://{host}/token"])
def test_a_label_pings_nobody(web, tmp_path, url):
    message = Message(title=PINGS, body=f"{PINGS} ann@example.org", is_failure=False)
    assert night(tmp_path, [url.format(host=web.host)], message) == ([], [])
    sent = json.dumps(web.posts, ensure_ascii=False)
    assert [ping for ping in ("@everyone", "@here", "<!", "<@", "<at>", "@ann", "allow_mentions") if ping in sent] == []
    assert "@everyone x@here" in sent.replace("\N{ZERO WIDTH SPACE}", "")
    assert "ann@example" in sent


def test_mail_keeps_a_label_as_it_is_and_a_urls_own_ping_still_works(web, mail, tmp_path):
    night(tmp_path, [f"{mail.url}&to=ann@example.org", f"{DISCORD}?ping=@here"], news(0, PINGS))
    assert PINGS in mail.text("ann")
    assert web.posts[0]["allow_mentions"] == {"parse": ["here"], "users": [], "roles": []}
