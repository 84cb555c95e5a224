//! The fields of a struct or a variant.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, Ident, Result, Type};

use crate::attributes::{Attributes, Place};

pub struct Member<'a> {
    /// Its name in the schema.
    pub name: String,
    /// Its name or index in Rust.
    pub access: syn::Member,
    /// A variable to hold it.
    pub binding: Ident,
    pub ty: &'a Type,
    pub attributes: Attributes,
}

pub fn members(fields: &Fields, place: Place) -> Result<Vec<Member<'_>>> {
    let mut members: Vec<Member> = Vec::new();
    for (index, (field, access)) in fields.iter().zip(fields.members()).enumerate() {
        let attributes = Attributes::parse(&field.attrs, place)?;
        let default = field.ident.as_ref().map_or(index.to_string(), |ident| ident.unraw().to_string());
        let name = attributes.checked_name(default, &access)?;
        if members.iter().any(|member| member.name == name) {
            return Err(taken(&name, field));
        }
        members.push(Member { name, access, binding: format_ident!("__{index}"), ty: &field.ty, attributes });
    }
    Ok(members)
}

pub fn taken(name: &str, source: &dyn ToTokens) -> Error {
    Error::new_spanned(source, format!("the name \"{name}\" is used twice"))
}

impl Member<'_> {
    /// `<Type as Data>`, placed so that an error about it points at the type.
    pub fn as_data(&self) -> Tokens {
        let (ty, data) = (self.ty, quote!(__worldd::Data));
        quote_spanned!(ty.span()=> <#ty as #data>)
    }

    /// An expression for its kind, with its attributes applied.
    pub fn kind(&self) -> Tokens {
        let (ty, data) = (self.ty, self.as_data());
        let mut kind = quote!(#data::kind());
        if self.attributes.has("fixed") {
            kind = quote!(__worldd::__derived::fixed::<#ty>(#kind));
        }
        if let Some([min, max, bits]) = &self.attributes.quantize {
            let float = quote!(<f64 as ::core::convert::From<_>>::from);
            kind = quote!(__worldd::__derived::quantized::<#ty>(#kind, #float(#min), #float(#max), #bits));
        }
        if let Some(max) = &self.attributes.max {
            // A game's constant is as likely a `usize` as a `u32`.
            let max = quote!(<u32 as ::core::convert::TryFrom<_>>::try_from(#max).unwrap_or(u32::MAX));
            kind = quote!(__worldd::__derived::limited::<#ty>(#kind, #max));
        }
        kind
    }
}
