# Serves a model file over hrem's protocol: Rscript serve.R my_em.R
# The model runs in the global environment, as it does for its author. This code sees only base R.
local(envir = new.env(parent = baseenv()), {
  # The model may close any connection, divert the output, or print what looks like a message. So
  # no connection is kept, and a reply goes to the console itself, behind a mark.
  receive <- function() {
    input <- file("stdin", "r")
    on.exit(close(input))
    readLines(input, 1, encoding = "UTF-8")
  }
  reply <- function(kind, json) {
    Encoding(json) <- "unknown"  # its bytes are UTF-8, and must not be translated
    cat('\n\036{"', kind, '":', json, "}\n", sep = "", file = getConnection(1))
  }
  text <- function(x) {
    x <- gsub('(["\\\\])', "\\\\\\1", iconv(enc2utf8(x), "UTF-8", "UTF-8", sub = "byte"))
    sprintf('"%s"', gsub("[[:cntrl:]]", " ", x))
  }
  commas <- function(parts) paste(parts, collapse = ",")
  sink(nullfile())
  for (locale in c("C.UTF-8", "en_US.UTF-8", ".UTF-8")) {
    if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
  }
  receive()  # the first request, which asks for the functions
  if (!requireNamespace("jsonlite", quietly = TRUE)) {
    reply("missing", text('hrem needs the R package jsonlite: install.packages("jsonlite")'))
    quit()
  }
  parse_json <- jsonlite::parse_json

  # Values ----------------------------------------------------------------------------------------
  # Arrays and lists travel as JSON, and all else as text that only R reads. What JSON leaves out,
  # such as dimnames and classes, is the value's form. It travels as such text too, under FORM.
  FORM <- ".r"
  freeze <- function(x) text(gsub("\n", "", jsonlite::base64_enc(serialize(x, NULL))))
  thaw <- function(frozen) unserialize(jsonlite::base64_dec(frozen))
  is_array <- function(x) (is.numeric(x) || is.logical(x)) && !isS4(x) && !inherits(x, "integer64")
  is_list <- function(x) typeof(x) == "list" && !isS4(x) && length(unclass(x)) > 0
  shape_of <- function(x) if (is.null(attr(x, "dim"))) length(unclass(x)) else attr(x, "dim")

  # A list's names, with the position in place of any that cannot be a key in Python.
  keys_of <- function(x) {
    keys <- names(unclass(x))
    if (is.null(keys)) keys <- character(length(unclass(x)))
    is_unfit <- is.na(keys) | !nzchar(keys) | duplicated(keys) | keys == FORM | !validEnc(keys) |
      grepl("^[$[]|[\001-\037\177]", keys, useBytes = TRUE)
    keys[is_unfit] <- sprintf("[[%d]]", which(is_unfit))
    keys
  }

  encode <- function(x, typed = FALSE) {
    if (is_array(x)) {
      type <- if (typed && !is.double(x)) sprintf(',"type":"%s"', typeof(x)) else ""
      numbers <- as.double(unclass(x))
      values <- sprintf("%.17g", numbers)
      values[values == "-0"] <- "-0.0"
      odd <- !is.finite(numbers)
      if (any(odd)) values[odd] <- text(tolower(values[odd]))
      shape <- commas(sprintf("%d", shape_of(x)))
      return(paste0('{"dim":[', shape, '],"values":[', commas(values), "]", type, "}"))
    }
    if (!is_list(x)) return(paste0('{"opaque":', freeze(x), "}"))
    x <- unclass(x)
    parts <- vapply(x, encode, "", typed, USE.NAMES = FALSE)
    if (is.null(names(x))) paste0("[", commas(parts), "]") else by_keys(quoted_keys(x), parts)
  }
  by_keys <- function(quoted, parts) paste0("{", commas(sprintf("%s:%s", quoted, parts)), "}")
  last <- list(names = NULL, quoted = NULL)  # every step returns the same names
  quoted_keys <- function(x) {
    if (!identical(names(x), last$names)) last <<- list(names = names(x), quoted = text(keys_of(x)))
    last$quoted
  }

  # Only data keep their types and NAs by their form: the harness computes new values of the rest.
  form_of <- function(x, is_data = FALSE) {
    if (!is_array(x) && !is_list(x)) return(NULL)
    labels <- attributes(x)
    if (is.data.frame(x)) labels$row.names <- .row_names_info(x, 0L)  # automatic ones stay so
    if (is_list(x)) {
      return(list(labels = labels, keys = keys_of(x), parts = lapply(unclass(x), form_of, is_data)))
    }
    x <- unclass(x)
    form <- list(labels = labels, shape = unname(shape_of(x)))
    if (is_data) c(form, list(type = typeof(x), na = which(is.na(x) & !is.nan(x)))) else form
  }

  decode <- function(x, form = NULL) {
    if (!is.list(x)) return(x)
    axes <- x[["dim"]]  # an entry that only happens to have this name holds objects
    is_shape <- is.list(axes) && is.null(names(axes)) && !is.list(axes[1][[1]])
    if (is_shape && !is.null(x[["values"]])) return(decode_array(x, form))
    if (is.character(x[["opaque"]])) return(thaw(x[["opaque"]]))
    keys <- if (is.null(names(x))) sprintf("[[%d]]", seq_along(x)) else names(x)
    at <- match(keys, form$keys)
    for (i in seq_along(x)) x[i] <- list(decode(x[[i]], form$parts[[at[i]]]))
    if (length(x) == length(form$keys) && !anyNA(at)) {
      x[at] <- x
      attributes(x) <- form$labels
    }
    x
  }
  decode_array <- function(x, form) {
    values <- unlist(x$values)  # doubles unless a type is given, since R's integers overflow
    values <- if (is.character(values)) vapply(x$values, as.double, 0) else as.double(values)
    shape <- as.integer(x$dim)
    if (length(shape) > 1) dim(values) <- shape
    if (!is.null(x$type)) storage.mode(values) <- x$type
    if (is.null(form$shape) || !identical(shape[shape != 1], form$shape[form$shape != 1])) {
      return(values)
    }
    if (!is.null(form$type)) {
      values[form$na] <- NA
      if (form$type != "double") values <- as.vector(round(values), form$type)
    }
    if (!is.null(form$labels) || length(values) == 1) attributes(values) <- form$labels
    values
  }

  # Data are always an object by keys, and carry their form if they are not the same without it.
  # Entries outside `sent` are left out, since the harness has them.
  encode_data <- function(x, sent = NULL, replaces_form = FALSE) {
    entries <- if (is_list(x)) x else list(data = x)
    keys <- keys_of(entries)
    parts <- vapply(unclass(entries), encode, "", USE.NAMES = FALSE)
    is_plain <- identical(decode(parse_json(by_keys(text(keys), parts))), x)
    if (!is.null(sent)) {
      parts <- parts[keys %in% sent]
      keys <- keys[keys %in% sent]
    }
    if (is_plain && !replaces_form) return(by_keys(text(keys), parts))
    form <- c(form_of(entries, is_data = TRUE), is_wrapped = !is_list(x))
    by_keys(text(c(keys, FORM)), c(parts, freeze(form)))
  }
  decode_data <- function(x) {
    form <- if (!is.null(x[[FORM]])) thaw(x[[FORM]])
    x[[FORM]] <- NULL
    if (isTRUE(form$is_wrapped)) decode(x, form)[["data"]] else decode(x, form)
  }

  # What `simulate` leaves out stays as it is, so the form that is sent is that of the whole.
  encode_simulated <- function(new) {
    if (!is_list(data)) return(encode_data(new, replaces_form = TRUE))
    if (!is_list(new) || (is.null(names(new)) && !is.null(names(data)))) return(encode(new))
    keys <- keys_of(new)
    if (all(keys_of(data) %in% keys) && (is.object(new) || !is.object(data))) {
      return(encode_data(new, replaces_form = data_has_form))
    }
    if (is.data.frame(data) && any(vapply(new, NROW, 0) != nrow(data))) {
      stop("simulate must return columns with as many rows as the data frame has")
    }
    whole <- unclass(data)
    at <- match(keys, keys_of(data))
    whole[at[!is.na(at)]] <- unclass(new)[!is.na(at)]
    whole[keys[is.na(at)]] <- unclass(new)[is.na(at)]
    oldClass(whole) <- oldClass(data)
    encode_data(whole, keys, data_has_form)
  }

  # Loading ---------------------------------------------------------------------------------------
  model <- globalenv()
  own <- function(name) get0(name, model, inherits = FALSE)  # R has a `step` and a `start` too
  fail <- function(error) {
    message <- conditionMessage(error)
    is_collapse <- any(vapply(own("collapse_errors"), function(pattern) {
      inherits(error, pattern) || grepl(pattern, message, fixed = TRUE)
    }, TRUE))
    kind <- if (inherits(error, "packageNotFoundError")) "missing" else "error"
    reply(if (is_collapse) "collapsed" else kind, text(message))
  }

  model_file <- normalizePath(commandArgs(TRUE)[1])
  names_in <- list()  # by file, each name as often as it is written there
  # Finds a file that is about to be sourced, and notes it. Where R cannot convert a character, it
  # only warns, and runs the file as far as that.
  admit <- function(path, encoding = "native.enc") {
    if (!is.character(path) || length(path) != 1) return(path)
    found <- Filter(file.exists, c(path, file.path(dirname(model_file), path)))[1]
    if (is.na(found)) return(path)
    input <- file(found, encoding = if (encoding[1] == "unknown") "native.enc" else encoding[1])
    on.exit(close(input))
    lines <- tryCatch(readLines(input, warn = FALSE), warning = function(problem) {
      stop(found, " cannot be read whole: save it as UTF-8, and use a UTF-8 locale")
    })
    code <- parse(text = lines, srcfile = found, keep.source = FALSE)
    names_in[[normalizePath(found)]] <<- all.names(code)
    found
  }
  # The functions of base R are changed, so that `base::source` is seen too.
  prepend <- function(name, statement) {
    f <- get(name, baseenv())
    body(f) <- call("{", statement, body(f))
    unlockBinding(name, baseenv())
    assign(name, f, baseenv())
    lockBinding(name, baseenv())
  }
  prepend("source", bquote(if (!missing(file)) file <- .(admit)(file, encoding)))
  prepend("sys.source", bquote(file <- .(admit)(file)))

  loaded <- tryCatch(source(model_file, encoding = "UTF-8-BOM"), error = identity)  # BOM or none
  if (inherits(loaded, "error")) {
    fail(loaded)
    quit()
  }
  functions <- c("step", "objective", "penalty", "feasible", "degenerate", "start", "dataset",
                 "simulate", "fit", "posterior", "m_step", "plant")
  written <- unlist(names_in, use.names = FALSE)
  is_offered <- function(name) {
    if (name %in% functions) return(is.function(own(name)))
    if (name %in% c("slack", "likelihood", "stochastic")) return(!is.function(own(name)))
    is_unused <- sum(written == name) == 1  # no helper, so perhaps a misspelling
    name %in% c("constraints", "cases", "fixed", "collapse_errors") || is_unused
  }
  reply("return", paste0("[", commas(text(Filter(is_offered, ls(model)))), "]"))

  # Calls -----------------------------------------------------------------------------------------
  data <- params <- params_form <- posterior_form <- NULL
  data_has_form <- FALSE
  encode_setting <- function(name) {
    value <- if (is.function(own(name))) own(name)() else own(name)
    if (!is.null(names(value))) value <- as.list(value)
    if (name == "fixed" && length(names(value)) && !is.character(unlist(value))) return(encode(value))
    jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(17), na = "string", null = "null")
  }
  encode_start <- function(params) {
    if (!is_list(params) || is.null(names(params))) return(encode(params))
    parts <- vapply(unclass(params), encode, "", typed = TRUE)
    by_keys(text(c(keys_of(params), FORM)), c(parts, freeze(form_of(params))))
  }
  encode_planted <- function(made) {
    if (!is_list(made) || length(made) != 2) stop("plant must return list(params, data)")
    if (setequal(names(made), c("params", "data"))) made <- made[c("params", "data")]
    paste0("[", encode_start(made[[1]]), ",", encode_data(made[[2]]), "]")
  }
  as_typed <- function(x) if (is.integer(x)) as.double(x) else x  # as 100 is at R's prompt
  answer <- function(request) {
    name <- request[["call"]]
    if (!is.null(request[["form"]])) params_form <<- thaw(request[["form"]])
    if (!is.null(request[["data"]])) {
      data <<- decode_data(request[["data"]])
      data_has_form <<- FORM %in% names(request[["data"]])
    }
    if (!is.null(request[["seed"]])) set.seed(request[["seed"]])
    f <- model[[name]]
    if (!is.null(request[["params"]])) params <<- decode(request[["params"]], params_form)
    switch(name,
      objective = , penalty = , feasible = , degenerate = encode(f(params, data)),
      step = , fit = encode(f(params, data), typed = TRUE),
      posterior = {
        posterior <- f(params, data)
        posterior_form <<- form_of(posterior)
        encode(posterior)
      },
      m_step = encode(f(decode(request[["posterior"]], posterior_form), data), typed = TRUE),
      start = encode_start(f(data)),
      simulate = encode_simulated(f(params, data)),
      dataset = encode_data(f()),
      plant = encode_planted(do.call(f, lapply(request[["settings"]], as_typed))),
      files = paste0("[", commas(text(setdiff(names(names_in), model_file))), "]"),
      encode_setting(name)
    )
  }
  while (length(line <- receive())) {
    json <- tryCatch(suppressWarnings(answer(parse_json(line))), error = identity)
    if (inherits(json, "error")) fail(json) else reply("return", json)
  }
})
