import pytest

from tests.jobs.nights import SALES, Shop


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    shop.configure(SALES)
    return shop
