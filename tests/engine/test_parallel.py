import threading

import pytest

from gainset.engine.runtime.parallel import in_order, in_parallel, slices_of


@pytest.mark.parametrize("share", [in_parallel, in_order])
class TestSharing:
    @pytest.mark.parametrize("threads", [1, 2, 5])
    def test_answers_keep_the_order_of_the_pieces(self, share, threads):
        assert list(share(str, range(40), threads)) == [str(piece) for piece in range(40)]

    def test_pieces_run_side_by_side(self, share):
        meeting = threading.Barrier(3, timeout=30)
        assert sorted(share(lambda piece: meeting.wait(), range(3), 3)) == [0, 1, 2]

    def test_one_thread_is_the_callers(self, share):
        workers = set(share(lambda piece: threading.current_thread(), range(9), 1))
        assert workers == {threading.current_thread()}

    def test_an_error_is_raised_and_stops_the_rest(self, share):
        begun = []

        def job(piece):
            begun.append(piece)
            threading.Event().wait(0.001)
            return 1 / (piece - 3)

        with pytest.raises(ZeroDivisionError):
            list(share(job, range(10_000), 2))
        assert len(begun) < 10_000

    def test_a_piece_may_share_its_own_work(self, share):
        def total(count):
            return sum(share(abs, range(count), 2))

        assert list(share(total, [3, 4, 5], 2)) == [3, 6, 10]


def test_slices_are_even_and_cover_all():
    assert slices_of(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]
    assert slices_of(0, 4) == [slice(0, 0)]
