"""Prints what becomes of a simulation that one library makes and another uses, and then of one that stays at home.

usage: handover.py MAKER.so USER.so SETTING...
"""
import sys
from ctypes import CDLL, byref, c_bool, c_char_p, c_int64, c_void_p, create_string_buffer

ERROR = create_string_buffer(4096)


def call(library, name, kind, *arguments):
    function = getattr(library, f"life_{name}")
    function.restype = kind
    result = function(*arguments, ERROR)
    assert result, ERROR[4:].rstrip(b"\0")
    return c_void_p(result) if kind is c_void_p else result


def history(maker, user, settings):
    words = [word.encode() for word in ["universe.size=700", "start.pattern=glider", *settings]]
    simulation = call(maker, "create", c_void_p, (c_char_p * (len(words) + 1))(*words), None)
    for step, library in enumerate([maker, user, maker, user], 1):
        call(library, "advance", c_bool, simulation, c_int64(301), None)
        for column in range(3):
            call(library, "flip", c_bool, simulation, c_int64(step * 150), c_int64(63 + column))
    copy, cycle, checksum = call(user, "copy", c_void_p, simulation), (c_int64 * 4)(), create_string_buffer(17)
    user.life_destroy(simulation)
    call(maker, "settle", c_bool, copy, c_int64(10), c_int64(50), byref(cycle))
    call(user, "checksum", c_bool, copy, checksum)
    return checksum.value, list(cycle), call(user, "settings", c_char_p, copy)


first, second = CDLL(sys.argv[1]), CDLL(sys.argv[2])
print(history(first, second, sys.argv[3:]))
print(history(first, first, sys.argv[3:]))
