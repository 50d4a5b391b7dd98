//! Long arrays of secrets.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

/// An array that cannot grow, and is wiped when dropped.
pub struct Buffer<T: Pod>(Vec<T>);

impl<T: Pod> Buffer<T> {
    /// `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        let items = bytemuck::zeroed_vec(len);
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(bytemuck::cast_slice(&items));
        Self(items)
    }

    /// `item` of each index.
    #[inline(always)]
    pub fn from_fn(len: usize, item: impl FnMut(usize) -> T) -> Self {
        Self((0..len).map(item).collect())
    }
}

impl<T: Pod> From<&[T]> for Buffer<T> {
    fn from(items: &[T]) -> Self {
        Self(items.to_vec())
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        bytemuck::fill_zeroes(self);
        zeroize::optimization_barrier::<[T]>(self);
    }
}

/// Faults on small pages would take a fifth of the time of making triples. The kernel may decline.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(bytes: &[u8]) {
    const PAGE: usize = 2 << 20;
    let aligned = bytes.get(bytes.as_ptr().align_offset(PAGE)..).unwrap_or_default();
    if aligned.len() >= PAGE {
        // SAFETY: these pages are borrowed, and this advice changes none of their bytes.
        #[allow(unsafe_code)]
        unsafe {
            libc::madvise(
                aligned.as_ptr().cast_mut().cast(),
                aligned.len() / PAGE * PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
