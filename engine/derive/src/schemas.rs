//! Writes `impl Trait` and `impl Command`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{DeriveInput, Error, Result};

use crate::attributes::{Attributes, Place};
use crate::header;
use crate::members::{Member, members};

pub fn implement_trait(input: &DeriveInput, attributes: &Attributes) -> Result<Tokens> {
    let syn::Data::Struct(data) = &input.data else {
        let problem = "a trait must be a struct; derive `Data` for this, and make it a field of one";
        return Err(Error::new_spanned(&input.ident, problem));
    };
    if let Some(extra) = data.fields.iter().nth(64) {
        return Err(Error::new_spanned(
            extra,
            "a trait has at most 64 fields; group some in a `Data` struct",
        ));
    }
    let members = members(&data.fields, Place::TraitField)?;
    let (name, saved) = (attributes.name_or(&input.ident)?, !attributes.has("unsaved"));
    let fields = members.iter().map(field);
    let gets = members.iter().enumerate().map(|(index, member)| {
        let (data, access) = (member.as_data(), &member.access);
        quote!(#index => #data::to_value(&self.#access))
    });
    let sets = members.iter().enumerate().map(|(index, member)| {
        let (data, Member { access, name, .. }) = (member.as_data(), member);
        quote! {
            #index => #data::from_value(__value)
                .map(|__new| self.#access = __new)
                .map_err(|__error| __error.within(#name))
        }
    });
    let needs = quote! {
        ::core::default::Default + ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync + 'static
    };
    let header = header(input, quote!(Trait), Some(needs));
    Ok(quote! {
        #header {
            fn schema() -> __worldd::Schema {
                __worldd::Schema::new(#name, [#(#fields),*]).saved(#saved)
            }

            fn get(&self, __field: usize) -> __worldd::Value {
                match __field {
                    #(#gets,)*
                    _ => __worldd::Value::None,
                }
            }

            fn set(
                &mut self,
                __field: usize,
                __value: &__worldd::Value,
            ) -> ::core::result::Result<(), __worldd::Misfit> {
                match __field {
                    #(#sets,)*
                    _ => ::core::result::Result::Err(__worldd::__derived::no_field(__field)),
                }
            }
        }
    })
}

pub fn implement_command(input: &DeriveInput, attributes: &Attributes) -> Result<Tokens> {
    let name = attributes.name_or(&input.ident)?;
    let (from, max_bytes, rate) =
        (attributes.from.iter(), attributes.max_bytes.iter(), attributes.rate.iter());
    let header = header(input, quote!(Command), Some(quote!(::core::marker::Send + 'static)));
    Ok(quote! {
        #header {
            fn schema() -> __worldd::CommandSchema {
                __worldd::CommandSchema::new(#name, <Self as __worldd::Data>::kind())
                    #(.sent_by(__worldd::Sender::#from))*
                    #(.max_bytes(#max_bytes))*
                    #(.rate(#rate))*
            }
        }
    })
}

fn field(member: &Member) -> Tokens {
    let (name, kind, rate) = (&member.name, member.kind(), member.attributes.rate.iter());
    let flags = [
        ("newest", quote!(.delivery(__worldd::Delivery::Newest))),
        ("owner_writes", quote!(.authority(__worldd::Authority::Owner))),
        ("owner_only", quote!(.audience(__worldd::Audience::Owner))),
        ("server_only", quote!(.audience(__worldd::Audience::Server))),
    ];
    let settings = flags.into_iter().filter(|(key, _)| member.attributes.has(key)).map(|(_, call)| call);
    quote!(__worldd::Field::new(#name, #kind) #(.rate(#rate))* #(#settings)*)
}
