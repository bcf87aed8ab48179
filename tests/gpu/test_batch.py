"""A batch reads ahead on the host, while the device has the present table."""

from roughgpu.batches import reading
from tests.batches.test_reading import first_task


def test_reading_ahead_leaves_the_device_alone(driver, tables, monkeypatch):
    monkeypatch.setenv("ROUGHGPU_BACKEND", "cuda")
    monkeypatch.setattr(reading, "MIN_FILE_BYTES", 0)
    (tables / "t1.csv").write_text("a,b,class\n" + "0,1.5,p\n1,2.5,q\n" * 100_000)
    ahead, task = reading.ReadAhead(), first_task(tables)
    before = driver.launches, driver.bytes_to_device
    ahead.start(task, "cuda", lambda _: None)
    assert not any(ahead.take(other).table.encoded.on_device for other in task.upcoming)
    assert (driver.launches, driver.bytes_to_device) == before
