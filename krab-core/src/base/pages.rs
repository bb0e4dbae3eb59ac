//! Advice to the operating system on large arrays. Without it, new memory is mapped a page at a
//! time by the one thread that first writes it. Those page faults take longer than the writing.
#![expect(unsafe_code, reason = "`madvise` is a system call")]

use std::cell::UnsafeCell;
use std::ops::Range;

use super::parallel::each_task;

/// The bytes that one task maps. Smaller ranges are not worth a system call.
const BYTES_PER_TASK: usize = 1 << 18;

/// In an array of this size, reads at random wait less for their addresses if it lies on huge pages.
const MIN_BYTES_FOR_HUGE_PAGES: usize = 4 << 20;

/// Maps the pages of the items at the indices `soon`, in an array at `start`, so that writing them
/// causes no page faults.
///
/// It is only advice, and changes no content. Not for use inside a task.
pub fn prefault<T>(start: *const T, soon: Range<usize>) {
    prepare_bytes(start.addr(), size_of::<T>(), soon);
}

/// Like [`prefault`], for items of `size` bytes.
pub(crate) fn prepare_bytes(start: usize, size: usize, soon: Range<usize>) {
    let (first, end) = (start + soon.start * size, start + soon.end * size);
    if soon.len() * size >= BYTES_PER_TASK {
        each_task("allocate", first / BYTES_PER_TASK..end.div_ceil(BYTES_PER_TASK), |_, task| {
            populate(first.max(task * BYTES_PER_TASK)..end.min((task + 1) * BYTES_PER_TASK));
        });
    }
}

fn populate(bytes: Range<usize>) {
    // SAFETY: this advice changes neither the content nor the protection of any page.
    unsafe { advise(bytes, Advice::Populate) };
}

/// Returns the pages that hold nothing but `numbers` to the operating system. Those pages then read
/// as zero.
///
/// # Safety
/// Nothing else uses the numbers meanwhile, and any bits are valid for them.
pub(crate) unsafe fn release<T>(numbers: &[UnsafeCell<T>]) {
    let start = numbers.as_ptr().expose_provenance();
    // SAFETY: it amounts to a write through the cells, which the caller allows.
    unsafe { advise(start..start + size_of_val(numbers), Advice::Release) };
}

enum Advice {
    Populate,
    HugePages,
    Release,
}

/// Advises on the pages that lie wholly in `bytes`. A kernel that does not know the advice
/// answers with an error, which leaves everything as it was.
///
/// # Safety
/// The effect of the advice on those bytes is harmless.
#[cfg(target_os = "linux")]
unsafe fn advise(bytes: Range<usize>, advice: Advice) {
    let advice = match advice {
        Advice::Populate => libc::MADV_POPULATE_WRITE,
        Advice::HugePages => libc::MADV_HUGEPAGE,
        Advice::Release => libc::MADV_DONTNEED,
    };
    // SAFETY: passed on to the caller.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let first = bytes.start.next_multiple_of(page);
        let len = bytes.end.saturating_sub(first) / page * page;
        libc::madvise(std::ptr::with_exposed_provenance_mut(first), len, advice);
    }
}

#[cfg(not(target_os = "linux"))]
unsafe fn advise(_: Range<usize>, _: Advice) {}

/// Makes room in `buffer` for `len` items in all, ready to be written.
pub fn reserve_prefaulted<T>(buffer: &mut Vec<T>, len: usize) {
    buffer.reserve(len.saturating_sub(buffer.len()));
    let (start, bytes) = (buffer.as_ptr().addr(), len * size_of::<T>());
    if len > buffer.len() && bytes >= MIN_BYTES_FOR_HUGE_PAGES {
        // SAFETY: this advice changes neither the content nor the protection of any page.
        unsafe { advise(start..start + bytes, Advice::HugePages) };
    }
    prefault(buffer.as_ptr(), buffer.len()..len);
}
