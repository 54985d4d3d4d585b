from tests.support.files import field

UNPACKED_SEVEN = field(1, field(1, field(1, b"n") + field(2, field(3, b"\x08\x07"))))
