//! A verdict of "no failure" needs evidence.
