//! Gets fresh memory from the operating system on all threads. Left alone, it arrives a page at a
//! time in the one thread that first writes it, which takes longer than the writing.
#![expect(unsafe_code, reason = "`madvise` is a system call")]

use std::ops::Range;

use crate::parallel::each_task;

const HUGE_PAGE: usize = 2 << 20;

/// Prepares the items in `soon`, of an array at `start` with room for `capacity`, to be written.
///
/// It is only advice, and changes no content. Not for use inside a task.
pub(crate) fn prepare<T>(start: *const T, capacity: usize, soon: Range<usize>) {
    prepare_bytes(start.addr(), size_of::<T>(), capacity, soon);
}

/// The same for items of `size` bytes.
pub(crate) fn prepare_bytes(start: usize, size: usize, capacity: usize, soon: Range<usize>) {
    if !cfg!(target_os = "linux") || soon.len() * size < HUGE_PAGE / 8 {
        return;
    }
    // All of the array, as a mapping with mixed advice can no longer grow in place.
    if capacity * size >= 2 * HUGE_PAGE {
        advise(start..start + capacity * size, Advice::HugePages);
    }
    let (first, end) = (start + soon.start * size, start + soon.end * size);
    let pieces = first / HUGE_PAGE..end.div_ceil(HUGE_PAGE);
    each_task("allocate", pieces.clone(), |nth, _| {
        let piece = (pieces.start + nth) * HUGE_PAGE;
        advise(first.max(piece)..end.min(piece + HUGE_PAGE), Advice::Populate);
    });
}

enum Advice {
    HugePages,
    Populate,
}

#[cfg(target_os = "linux")]
fn advise(bytes: Range<usize>, advice: Advice) {
    let advice = match advice {
        Advice::HugePages => libc::MADV_HUGEPAGE,
        Advice::Populate => libc::MADV_POPULATE_WRITE,
    };
    // SAFETY: neither advice changes the content or the protection of any page. A kernel that does
    // not know one answers with an error, and the pages then come as they are written.
    unsafe {
        let first = bytes.start - bytes.start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(std::ptr::without_provenance_mut(first), bytes.end - first, advice);
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_: Range<usize>, _: Advice) {}

/// Makes room in `buffer` for `len` items in all, ready to be written.
pub fn make_room<T>(buffer: &mut Vec<T>, len: usize) {
    buffer.reserve(len.saturating_sub(buffer.len()));
    prepare(buffer.as_ptr(), buffer.capacity(), buffer.len()..len);
}
