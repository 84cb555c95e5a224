//! The derive macros for traits, commands and their data.
