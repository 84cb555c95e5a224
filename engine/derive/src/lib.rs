//! The derive macros for traits, commands and their data. This crate never knows a byte of the wire: its
//! output only describes types to `worldd-schema`.

mod attributes;
mod data;
mod members;
mod schemas;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream as Tokens};
use quote::{format_ident, quote};
use syn::{DeriveInput, Error, Result, parse_macro_input, parse_quote};

use crate::attributes::{Attributes, Place};

/// Lets a struct or an enum be a field of a trait or a command.
///
/// A struct is a record, but a tuple struct of one field is that field. An enum is a union, or an enum if no
/// variant has fields. Inside `#[worldd(..)]`, a field takes `name`, `fixed`, `quantize(min, max, bits)` and
/// `max`, and a variant takes `name`.
#[proc_macro_derive(Data, attributes(worldd))]
pub fn derive_data(input: TokenStream) -> TokenStream {
    finish(expand(&parse_macro_input!(input), Place::Data))
}

/// Makes a struct a node's trait. It must also be `Clone` and `Default`.
///
/// Inside `#[worldd(..)]`, the struct takes `name` and `unsaved`. A field takes `rate`, `newest`,
/// `owner_writes`, `owner_only` and `server_only`, and all that a field of `Data` does.
#[proc_macro_derive(Trait, attributes(worldd))]
pub fn derive_trait(input: TokenStream) -> TokenStream {
    finish(expand(&parse_macro_input!(input), Place::Trait))
}

/// Makes a struct or an enum a command. It implements `Data` too.
///
/// Inside `#[worldd(..)]`, the type takes `name`, `from = client` or `from = server`, `max_bytes` and `rate`.
#[proc_macro_derive(Command, attributes(worldd))]
pub fn derive_command(input: TokenStream) -> TokenStream {
    finish(expand(&parse_macro_input!(input), Place::Command))
}

fn finish(output: Result<Tokens>) -> TokenStream {
    output.unwrap_or_else(Error::into_compile_error).into()
}

/// The output calls the schema crate `__worldd`, inside a block of its own.
fn expand(input: &DeriveInput, place: Place) -> Result<Tokens> {
    let attributes = Attributes::parse(&input.attrs, place)?;
    let items = match place {
        Place::Trait => schemas::implement_trait(input, &attributes)?,
        Place::Command => {
            let (data, command) = (data::implement(input)?, schemas::implement_command(input, &attributes)?);
            quote!(#data #command)
        }
        _ => data::implement(input)?,
    };
    let root = attributes.root.map_or_else(find_root, Ok)?;
    Ok(quote! {
        const _: () = {
            use #root::__schema as __worldd;
            #items
        };
    })
}

/// The first crate with the schema types that the user's manifest names.
fn find_root() -> Result<syn::Path> {
    let found = ["worldd-schema", "worldd", "worldd-client"].into_iter().find_map(|package| {
        Some(match crate_name(package).ok()? {
            FoundCrate::Itself => format_ident!("{}", package.replace('-', "_")),
            FoundCrate::Name(name) => format_ident!("{name}"),
        })
    });
    let problem =
        "depend on `worldd` or `worldd-client`, or give the path to one with #[worldd(crate = path)]";
    found.map(|name| parse_quote!(::#name)).ok_or_else(|| Error::new(Span::call_site(), problem))
}

/// `impl .. Trait for Type where ..`, with each type parameter bound to `Data`, and the type to `needs`.
fn header(input: &DeriveInput, implemented: Tokens, needs: Option<Tokens>) -> Tokens {
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(__worldd::Data));
    }
    if let Some(needs) = needs.filter(|_| !generics.params.is_empty()) {
        generics.make_where_clause().predicates.push(parse_quote!(Self: #needs));
    }
    let (ident, (parameters, arguments, clause)) = (&input.ident, generics.split_for_impl());
    quote!(#[automatically_derived] impl #parameters __worldd::#implemented for #ident #arguments #clause)
}
