//! Lets a parameter with a `value` field stand in for the value.

/// The impls for reading.
macro_rules! reads_as_value {
    ($Wrapper:ident) => {
        impl<T> std::ops::Deref for $Wrapper<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                &self.value
            }
        }

        impl<T> AsRef<T> for $Wrapper<'_, T> {
            #[inline(always)]
            fn as_ref(&self) -> &T {
                self
            }
        }

        impl<'a, T> IntoIterator for &'a $Wrapper<'_, T>
        where
            &'a T: IntoIterator,
        {
            type Item = <&'a T as IntoIterator>::Item;
            type IntoIter = <&'a T as IntoIterator>::IntoIter;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                <&T>::into_iter(&**self)
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $Wrapper<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                T::fmt(self, f)
            }
        }
    };
}

/// The impls for reading and for writing.
macro_rules! acts_as_value {
    ($Wrapper:ident) => {
        $crate::param::service::wrapper::reads_as_value!($Wrapper);

        impl<T> std::ops::DerefMut for $Wrapper<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                &mut self.value
            }
        }

        impl<T> AsMut<T> for $Wrapper<'_, T> {
            #[inline(always)]
            fn as_mut(&mut self) -> &mut T {
                self
            }
        }

        impl<'a, T> IntoIterator for &'a mut $Wrapper<'_, T>
        where
            &'a mut T: IntoIterator,
        {
            type Item = <&'a mut T as IntoIterator>::Item;
            type IntoIter = <&'a mut T as IntoIterator>::IntoIter;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                <&mut T>::into_iter(&mut **self)
            }
        }
    };
}

pub(super) use {acts_as_value, reads_as_value};
