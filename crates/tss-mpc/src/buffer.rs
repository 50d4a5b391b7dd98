//! Long arrays of secrets.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

/// An array that cannot grow, and is wiped when dropped.
pub struct Buffer<T: Pod>(Vec<T>);

impl<T: Pod> Buffer<T> {
    /// `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        Self(vec![T::zeroed(); len])
    }

    /// `item` of each index.
    #[inline(always)]
    pub fn from_fn(len: usize, mut item: impl FnMut(usize) -> T) -> Self {
        let mut buffer = Self::zeroed(len);
        buffer.iter_mut().enumerate().for_each(|(index, slot)| *slot = item(index));
        buffer
    }
}

impl<T: Pod> From<&[T]> for Buffer<T> {
    fn from(items: &[T]) -> Self {
        let mut buffer = Self::zeroed(items.len());
        buffer.copy_from_slice(items);
        buffer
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
