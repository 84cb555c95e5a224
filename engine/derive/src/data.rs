//! Writes `impl Data`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{DataEnum, DeriveInput, Error, Fields, Result};

use crate::attributes::{Attributes, Place};
use crate::header;
use crate::members::{Member, members, taken};

pub fn implement(input: &DeriveInput) -> Result<Tokens> {
    let [kind, to_value, from_value] = match &input.data {
        syn::Data::Struct(data) => {
            let Shape { kind, pattern, value, read } = Shape::new(quote!(Self), &data.fields, true)?;
            [kind, quote!(let #pattern = self; #value), read]
        }
        syn::Data::Enum(data) if data.variants.is_empty() => {
            return Err(Error::new_spanned(&input.ident, "an enum needs a variant to be data"));
        }
        syn::Data::Enum(data) => variants(data)?,
        syn::Data::Union(data) => {
            return Err(Error::new_spanned(data.union_token, "a Rust union can't be data; use an enum"));
        }
    };
    let header = header(input, quote!(Data), None);
    Ok(quote! {
        #header {
            fn kind() -> __worldd::Kind {
                __worldd::__derived::kind_of::<Self>(|| #kind)
            }

            fn to_value(&self) -> __worldd::Value {
                #to_value
            }

            fn from_value(__value: &__worldd::Value) -> ::core::result::Result<Self, __worldd::Misfit> {
                #[allow(unused_imports)]
                use __worldd::__derived::{WithDefault as _, WithoutDefault as _};
                #from_value
            }
        }
    })
}

/// The code for a struct, or for one variant.
struct Shape {
    kind: Tokens,
    /// Binds each field.
    pattern: Tokens,
    /// The value, from those bindings.
    value: Tokens,
    /// A `Result<Self, Misfit>`, from `__value`.
    read: Tokens,
}

impl Shape {
    fn new(path: Tokens, fields: &Fields, is_struct: bool) -> Result<Self> {
        let members = members(fields, Place::DataField)?;
        let bound = members.iter().map(|Member { access, binding, .. }| quote!(#access: #binding));
        let pattern = quote!(#path { #(#bound),* });
        if let ([only], Fields::Unnamed(_)) = (&members[..], fields) {
            let (data, binding) = (only.as_data(), &only.binding);
            let (value, read) =
                (quote!(#data::to_value(#binding)), quote!(#data::from_value(__value).map(#path)));
            return Ok(Self { kind: only.kind(), pattern, value, read });
        }
        let kinds = members.iter().map(|member| named(&member.name, member.kind()));
        let values = members.iter().map(|member| {
            let (data, binding) = (member.as_data(), &member.binding);
            named(&member.name, quote!(#data::to_value(#binding)))
        });
        let reads = members.iter().map(|member| {
            let (Member { name, access, ty, .. }, default) = (member, default(member, is_struct));
            quote!(#access: __worldd::__derived::take_field::<#ty>(__value, #name, || #default)?)
        });
        Ok(Self {
            kind: quote!(__worldd::Kind::Record(::std::vec![#(#kinds),*])),
            pattern,
            value: quote!(__worldd::Value::Record(::std::vec![#(#values),*])),
            read: quote! {
                __worldd::__derived::record(__value)
                    .and_then(|()| ::core::result::Result::Ok(#path { #(#reads),* }))
            },
        })
    }
}

/// An `Option` of what a missing field takes: its value in the struct's default, or else its type's default.
fn default(Member { access, ty, .. }: &Member, is_struct: bool) -> Tokens {
    let probe =
        |ty| quote!((&__worldd::__derived::Probe::<#ty>(::core::marker::PhantomData)).maybe_default());
    let (of_struct, of_type) = (probe(quote!(Self)), probe(quote!(#ty)));
    if !is_struct {
        return of_type;
    }
    quote!(#of_struct.and_then(|__whole: Self| __worldd::__derived::copy(&__whole.#access)).or_else(|| #of_type))
}

/// The bodies of `kind`, `to_value` and `from_value` for an enum.
fn variants(data: &DataEnum) -> Result<[Tokens; 3]> {
    let is_plain = data.variants.iter().all(|variant| variant.fields.is_empty());
    let (mut names, mut kinds, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for variant in &data.variants {
        let ident = &variant.ident;
        let name = Attributes::parse(&variant.attrs, Place::Variant)?.name_or(ident)?;
        if names.contains(&name) {
            return Err(taken(&name, ident));
        }
        let Shape { kind, pattern, value, read } = Shape::new(quote!(Self::#ident), &variant.fields, false)?;
        let label = quote!(__worldd::Name::Borrowed(#name));
        if is_plain {
            writes.push(quote!(#pattern => __worldd::Value::Enum(#label)));
            kinds.push(label);
        } else {
            writes.push(quote!(#pattern => __worldd::Value::Union(#label, ::std::boxed::Box::new(#value))));
            kinds.push(named(&name, kind));
        }
        reads.push(match variant.fields.is_empty() {
            true => quote!(#name => ::core::result::Result::Ok(Self::#ident {})),
            false => quote!(#name => #read.map_err(|__error| __error.within(#name))),
        });
        names.push(name);
    }
    let kind = if is_plain { quote!(Enum) } else { quote!(Union) };
    Ok([
        quote!(__worldd::Kind::#kind(::std::vec![#(#kinds),*])),
        quote!(match self { #(#writes),* }),
        quote! {
            let (__name, __value) = __worldd::__derived::variant(__value)?;
            match __name {
                #(#reads,)*
                _ => ::core::result::Result::Err(__worldd::__derived::no_variant(__name)),
            }
        },
    ])
}

fn named(name: &str, what: Tokens) -> Tokens {
    quote!((__worldd::Name::Borrowed(#name), #what))
}
