//! Finding the checks in a source file, by their shape.

use std::{collections::BTreeMap, ops::Range};

use syn::{
    BinOp, Block, Expr, ExprMethodCall, Pat, ReturnType, Signature, Stmt, Type, UnOp,
    spanned::Spanned,
    visit::{self, Visit},
};

/// One condition that can refuse, or one call that is made only for its error.
pub struct Site {
    pub bytes: Range<usize>,
    pub line: usize,
    pub function: String,
    /// For a condition, the value that lets things go on.
    pub passing: Option<bool>,
}

pub fn find(source: &str) -> syn::Result<Vec<Site>> {
    let file = syn::parse_file(source)?;
    let mut finder = Finder::default();
    finder.visit_file(&file);
    Ok(finder.sites.into_values().collect())
}

#[derive(Default)]
struct Finder<'a> {
    sites: BTreeMap<(usize, usize), Site>,
    function: String,
    bindings: BTreeMap<String, &'a Expr>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, expr: &Expr, passing: Option<bool>) {
        let (bytes, line) = (expr.span().byte_range(), expr.span().start().line);
        let site = Site { bytes: bytes.clone(), line, function: self.function.clone(), passing };
        self.sites.entry((bytes.start, bytes.end)).or_insert(site);
    }

    /// Adds each part of `expr` that can refuse alone.
    fn condition(&mut self, expr: &'a Expr, passing: bool) {
        match expr {
            Expr::Let(_) | Expr::Lit(_) => {}
            Expr::Paren(it) => self.condition(&it.expr, passing),
            Expr::Closure(it) => self.condition(&it.body, passing),
            Expr::Block(it) => {
                tail(&it.block).into_iter().for_each(|it| self.condition(it, passing))
            }
            Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => self.condition(&it.expr, !passing),
            Expr::Binary(it) if is_joint(it.op, passing) || has_let(expr) => {
                self.condition(&it.left, passing);
                self.condition(&it.right, passing);
            }
            Expr::MethodCall(it) if is_quantifier(it, passing) => {
                self.condition(&it.args[0], passing);
            }
            _ => match self.bound(expr) {
                Some(value) => self.condition(value, passing),
                None => self.add(expr, Some(passing)),
            },
        }
    }

    /// Adds the conditions under which `expr` is `None`, or names a culprit.
    fn filter(&mut self, expr: &'a Expr, passing: bool) {
        let Expr::MethodCall(call) = self.bound(expr).unwrap_or(expr) else { return };
        if is_any(call, &["then", "then_some"]) && passing {
            return self.condition(&call.receiver, true);
        }
        if call.method == "filter"
            && let closure @ Expr::Closure(_) = self.bound(&call.args[0]).unwrap_or(&call.args[0])
        {
            self.condition(closure, passing);
        }
        if is_any(call, &["filter", "map", "flatten"]) {
            self.filter(&call.receiver, passing);
        }
    }

    /// Tells a `bool` from an `Option`, which has `ok_or` too.
    fn is_boolean(&self, expr: &Expr) -> bool {
        let asks = |name: String| {
            is_checker(&name)
                || ["all", "any", "contains", "includes", "insert", "is_"]
                    .iter()
                    .any(|it| name.starts_with(it))
        };
        match expr {
            Expr::Binary(_) | Expr::Unary(_) => true,
            Expr::Paren(it) => self.is_boolean(&it.expr),
            Expr::Path(it) => {
                it.path.get_ident().is_some_and(|name| asks(name.to_string()))
                    || self.bound(expr).is_some_and(|value| self.is_boolean(value))
            }
            _ => callee(expr).is_some_and(|(name, _)| asks(name)),
        }
    }

    /// What the variable `expr` was set to.
    fn bound(&self, expr: &Expr) -> Option<&'a Expr> {
        let Expr::Path(path) = expr else { return None };
        let value = self.bindings.get(&path.path.get_ident()?.to_string())?;
        (value.span().byte_range().end <= expr.span().byte_range().start).then_some(value)
    }

    fn function(&mut self, signature: &Signature, body: &'a Block) {
        if signature.constness.is_some() {
            return;
        }
        (self.function, self.bindings) = (signature.ident.to_string(), BTreeMap::new());
        self.visit_block(body);
        let (ReturnType::Type(_, output), Some(tail)) = (&signature.output, tail(body)) else {
            return;
        };
        let Type::Path(output) = &**output else { return };
        let is_conjunction = matches!(tail, Expr::Binary(it) if is_joint(it.op, true));
        match output.path.segments[0].ident.to_string().as_str() {
            "bool" if is_conjunction || is_checker(&self.function) => self.condition(tail, true),
            "Option" => self.filter(tail, true),
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_fn(&mut self, it: &'a syn::ItemFn) {
        self.function(&it.sig, &it.block);
    }

    fn visit_impl_item_fn(&mut self, it: &'a syn::ImplItemFn) {
        self.function(&it.sig, &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &'a syn::TraitItemFn) {
        it.default.iter().for_each(|body| self.function(&it.sig, body));
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        visit::visit_stmt(self, statement);
        match statement {
            Stmt::Local(syn::Local { pat: Pat::Ident(name), init: Some(init), .. }) => {
                match name.mutability {
                    None => self.bindings.insert(name.ident.to_string(), &init.expr),
                    Some(_) => self.bindings.remove(&name.ident.to_string()),
                };
            }
            Stmt::Expr(Expr::Try(it), Some(_))
                if callee(&it.expr).is_some_and(|(name, _)| is_checker(&name))
                    && asserted(&it.expr).is_none() =>
            {
                self.add(&it.expr, None);
            }
            _ => {}
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        visit::visit_expr(self, expr);
        match expr {
            Expr::If(it) if tail(&it.then_branch).is_some_and(refuses) => {
                self.condition(&it.cond, false);
            }
            Expr::If(it) if it.else_branch.as_ref().is_some_and(|(_, other)| refuses(other)) => {
                self.condition(&it.cond, true);
            }
            Expr::Match(it) => self.arms(it),
            Expr::Try(it) => self.filter(&it.expr, true),
            Expr::MethodCall(it) if is_any(it, &["ok_or", "ok_or_else"]) => {
                match self.is_boolean(&it.receiver) {
                    true => self.condition(&it.receiver, true),
                    false => self.filter(&it.receiver, true),
                }
            }
            _ => match callee(expr) {
                Some((name, given)) if name == "blame" && given.len() == 2 => {
                    self.filter(given[0], false)
                }
                _ => asserted(expr).into_iter().for_each(|holds| self.condition(holds, true)),
            },
        }
    }
}

impl<'a> Finder<'a> {
    fn arms(&mut self, it: &'a syn::ExprMatch) {
        let last_refuses = it.arms.last().is_some_and(|arm| refuses(&arm.body));
        for arm in &it.arms {
            match (&arm.pat, refuses(&arm.body)) {
                (Pat::Guard(it), true) => self.condition(&it.guard, false),
                (Pat::Guard(it), false) if last_refuses => self.condition(&it.guard, true),
                (Pat::Lit(syn::ExprLit { lit: syn::Lit::Bool(value), .. }), true) => {
                    self.condition(&it.expr, !value.value);
                }
                _ => {}
            }
        }
    }
}

/// Whether either side of `operator` alone keeps the whole from being `passing`.
fn is_joint(operator: BinOp, passing: bool) -> bool {
    matches!((operator, passing), (BinOp::And(_), true) | (BinOp::Or(_), false))
}

fn has_let(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(it) => has_let(&it.left) || has_let(&it.right),
        _ => matches!(expr, Expr::Let(_)),
    }
}

fn is_quantifier(call: &ExprMethodCall, passing: bool) -> bool {
    let either = is_any(call, &["is_some_and", "is_ok_and", "is_none_or"]);
    (either || call.method == if passing { "all" } else { "any" })
        && matches!(call.args.first(), Some(Expr::Closure(_)))
}

fn is_checker(name: &str) -> bool {
    let verbs = ["admit", "blame", "check", "fit", "holds", "require", "validate", "verif", "vet"];
    verbs.iter().any(|verb| name.starts_with(verb))
}

/// The condition in `require(holds, ..)` or `it.require(holds, reason)`.
fn asserted(expr: &Expr) -> Option<&Expr> {
    let (name, given) = callee(expr)?;
    (name == "require" && (given.len() == 2 || matches!(expr, Expr::Call(_)))).then(|| given[0])
}

fn is_any(call: &ExprMethodCall, names: &[&str]) -> bool {
    names.iter().any(|name| call.method == name)
}

fn refuses(expr: &Expr) -> bool {
    match expr {
        Expr::Block(it) => tail(&it.block).is_some_and(refuses),
        Expr::Return(it) => it.expr.as_deref().is_some_and(|value| match value {
            Expr::Path(it) => it.path.is_ident("None"),
            Expr::Lit(it) => matches!(&it.lit, syn::Lit::Bool(it) if !it.value),
            _ => refuses(value),
        }),
        _ => callee(expr).is_some_and(|(name, _)| name == "Err"),
    }
}

fn callee(expr: &Expr) -> Option<(String, Vec<&Expr>)> {
    match expr {
        Expr::Await(it) => callee(&it.base),
        Expr::MethodCall(it) if it.method == "map_err" => callee(&it.receiver),
        Expr::MethodCall(it) => Some((it.method.to_string(), it.args.iter().collect())),
        Expr::Call(it) => {
            let Expr::Path(function) = &*it.func else { return None };
            Some((function.path.segments.last()?.ident.to_string(), it.args.iter().collect()))
        }
        _ => None,
    }
}

fn tail(block: &Block) -> Option<&Expr> {
    let Stmt::Expr(expr, _) = block.stmts.last()? else { return None };
    Some(expr)
}
