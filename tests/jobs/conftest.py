import pytest

from tests.jobs.nights import SALES, Calendar, Shop


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    shop.configure(SALES)
    return shop


@pytest.fixture
def calendar(tmp_path):
    calendar = Calendar(tmp_path)
    calendar.configure(SALES + "notify = 'json://unused'\n")
    return calendar
