<macros>
    <import>parameters.xml</import>
    <token name="@TOOL_VERSION@">0.1.0</token>
    <token name="@VERSION_SUFFIX@">0</token>
    <token name="@PROFILE@">25.0</token>
    <token name="@TREE_FORMATS@">newick,nhx,nex,nexus,phyloxml,txt</token>

    <xml name="requirements">
        <edam_topics>
            <edam_topic>topic_3293</edam_topic>
        </edam_topics>
        <edam_operations>
            <yield/>
        </edam_operations>
        <requirements>
            <requirement type="package" version="@TOOL_VERSION@">mlsupertree</requirement>
        </requirements>
        <required_files>
            <include path="column_names.py"/>
        </required_files>
        <version_command>mlsupertree --version</version_command>
    </xml>

    <!-- Inputs go through a file, so that their number and their names never meet the shell. -->
    <xml name="manifest" tokens="datasets">
        <configfiles>
            <configfile name="manifest" filename="inputs"><![CDATA[#for $dataset in $@DATASETS@
@DATASET_NAME@
"${' '.join($name.split()).replace('"', '""')}"	$dataset
#end for
]]></configfile>
        </configfiles>
    </xml>
    <!-- Outside a collection, the identifier is the dataset's name with its punctuation mangled. -->
    <token name="@DATASET_NAME@"><![CDATA[#set $name = $dataset.unsanitized.name if $dataset.element_identifier == $dataset.name else $dataset.element_identifier]]></token>
    <token name="@PREPARE@"><![CDATA[
#from shlex import quote
#set $wanted = str($extras).split(',')
    ]]></token>
    <token name="@THREADS@">--threads "\${GALAXY_SLOTS:-1}"</token>
    <token name="@COLUMN_NAMES@"><![CDATA[&& python3 '$__tool_directory__/column_names.py']]></token>

    <!-- Reading trees. Other files are linked under their roles, which messages then name. -->
    <xml name="trees" token_label="Input trees">
        <param name="trees" type="data" format="@TREE_FORMATS@" multiple="true" label="@LABEL@" help="One dataset of many trees, several datasets, or a list collection, whose element identifiers name the trees. Newick, NEXUS, TNT, NeXML and phyloXML are read."/>
    </xml>
    <xml name="reading">
        <section name="reading" title="Weights, support and names">
            <expand macro="weights"/>
            <expand macro="min_support"/>
            <expand macro="support_field"/>
            <expand macro="support_scale"/>
            <expand macro="rename"/>
            <expand macro="map"/>
            <expand macro="taxon_pattern"/>
            <expand macro="multi_copy"/>
        </section>
    </xml>
    <token name="@LINK_READING@"><![CDATA[
#for $role in ['weights', 'rename', 'map']
    #if $reading[$role]
        ln -s '$reading[$role]' $role &&
    #end if
#end for
    ]]></token>
    <token name="@READING@"><![CDATA[
--manifest inputs
#if $reading.weights
    --weights weights
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename
#end if
#if $reading.map
    --map map
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
    ]]></token>

    <xml name="criteria">
        <conditional name="objective">
            <expand macro="criterion"/>
            <when value="ml">
                <conditional name="distance">
                    <expand macro="metric"/>
                    <when value="rf">
                        <expand macro="beta"/>
                        <yield/>
                    </when>
                    <when value="quartet">
                        <expand macro="weighting"/>
                    </when>
                    <when value="triplet">
                        <expand macro="weighting"/>
                    </when>
                    <when value="nni">
                        <expand macro="distance_effort"/>
                    </when>
                    <when value="spr">
                        <expand macro="distance_effort"/>
                    </when>
                    <when value="tbr">
                        <expand macro="distance_effort"/>
                    </when>
                </conditional>
            </when>
            <when value="mrp"/>
            <when value="mrl"/>
        </conditional>
    </xml>
    <token name="@CRITERIA@"><![CDATA[
--criterion $objective.criterion
#set $metric = str($objective.distance.metric) if $objective.criterion == 'ml' else ''
#if $metric
    --metric $objective.distance.metric
#end if
#if $metric == 'rf' and str($objective.distance.beta)
    --beta $objective.distance.beta
#elif $metric in ('quartet', 'triplet')
    --weighting $objective.distance.weighting
#elif $metric in ('nni', 'spr', 'tbr')
    --distance-effort $objective.distance.distance_effort
#end if
    ]]></token>

    <xml name="rooting">
        <section name="rooting" title="Rooting" help="Choose one way at most. With none, the tree is unrooted.">
            <expand macro="outgroup"/>
            <expand macro="midpoint"/>
            <expand macro="rooted"/>
        </section>
    </xml>
    <token name="@ROOTING@"><![CDATA[
#if $rooting.outgroup
    --outgroup $quote(str($rooting.outgroup))
#end if
$rooting.midpoint
$rooting.rooted
    ]]></token>

    <xml name="search" token_title="Search">
        <section name="search" title="@TITLE@">
            <expand macro="seed"/>
            <expand macro="effort"/>
            <expand macro="time_limit"/>
            <yield/>
        </section>
    </xml>
    <token name="@SEARCH@"><![CDATA[
--seed $search.seed
--effort $search.effort
#if str($search.time_limit)
    --time-limit $search.time_limit
#end if
@THREADS@
    ]]></token>

    <!-- What infer and species-tree add to a search -->
    <xml name="study">
        <section name="uncertainty" title="Bootstrap and ties">
            <expand macro="bootstrap"/>
            <expand macro="bootstrap_effort"/>
            <expand macro="ties"/>
            <expand macro="max_ties"/>
            <yield/>
        </section>
        <expand macro="search">
            <expand macro="runs"/>
            <expand macro="start"/>
            <expand macro="constraint"/>
        </expand>
    </xml>
    <token name="@LINK_STUDY@"><![CDATA[
#for $role in ['start', 'constraint']
    #if $search[$role]
        ln -s '$search[$role]' $role &&
    #end if
#end for
    ]]></token>
    <token name="@STUDY@"><![CDATA[
@SEARCH@
--runs $search.runs
#if $search.start
    --start start
#end if
#if $search.constraint
    --constraint constraint
#end if
#if int($uncertainty.bootstrap)
    --bootstrap $uncertainty.bootstrap
#end if
--bootstrap-effort $uncertainty.bootstrap_effort
$uncertainty.ties
#if str($uncertainty.max_ties)
    --max-ties $uncertainty.max_ties
#end if
#if 'tied_trees' in $wanted
    --tied-trees tied_trees.nhx
#end if
#if 'consensus' in $wanted
    --consensus consensus.nhx
#end if
#if 'unstable' in $wanted
    --unstable unstable.tsv
#end if
#if 'replicates' in $wanted
    --replicates replicates.nhx
#end if
    ]]></token>
    <xml name="study_extras">
        <option value="tied_trees">Equally good trees (--tied-trees)</option>
        <option value="consensus">Their consensus (--consensus)</option>
        <option value="unstable">Table of the taxa that move among them (--unstable)</option>
        <option value="replicates">Bootstrap trees; 100 unless you set a number (--replicates)</option>
    </xml>
    <xml name="study_outputs">
        <expand macro="extra" name="tied_trees" format="nhx" suffix="nhx" label="equally good trees"/>
        <expand macro="extra" name="consensus" format="nhx" suffix="nhx" label="consensus"/>
        <expand macro="extra_table" name="unstable" label="unstable taxa"/>
        <expand macro="extra" name="replicates" format="nhx" suffix="nhx" label="bootstrap trees"/>
    </xml>

    <!-- The model of simulate and consistency -->
    <xml name="simulation_model">
        <conditional name="truth">
            <param name="source" type="select" label="True tree">
                <option value="random" selected="true">A random tree</option>
                <option value="history">A tree from the history</option>
            </param>
            <when value="random">
                <expand macro="taxa"/>
            </when>
            <when value="history">
                <expand macro="true_tree"/>
            </when>
        </conditional>
        <expand macro="scale"/>
        <conditional name="process">
            <expand macro="model"/>
            <when value="coalescent">
                <expand macro="error_beta"/>
                <expand macro="rooted_draws"/>
            </when>
            <when value="exponential">
                <expand macro="required_beta"/>
                <expand macro="rooted_draws"/>
            </when>
            <when value="cfn">
                <yield/>
            </when>
            <when value="coalescent-cfn">
                <expand macro="sites"/>
                <expand macro="mutation_rate"/>
            </when>
        </conditional>
        <section name="sampling" title="Missing taxa">
            <expand macro="missing"/>
            <expand macro="subsets"/>
            <expand macro="subsets_from"/>
        </section>
    </xml>
    <token name="@LINK_MODEL@"><![CDATA[
#if $truth.source == 'history'
    ln -s '$truth.tree' tree &&
#end if
#for $role in ['subsets', 'subsets_from']
    #if $sampling[$role]
        ln -s '$sampling[$role]' $role &&
    #end if
#end for
    ]]></token>
    <token name="@MODEL@"><![CDATA[
#if $truth.source == 'history'
    --tree tree
#else
    --taxa $truth.taxa
#end if
--scale $scale
--model $process.model
#if $process.model in ('coalescent', 'exponential')
    #if str($process.beta)
        --beta $process.beta
    #end if
    $process.rooted
#end if
#if 'sites' in $process and str($process.sites)
    --sites $process.sites
#end if
#if $process.model == 'coalescent-cfn' and str($process.mutation_rate)
    --mutation-rate $process.mutation_rate
#end if
--missing $sampling.missing
#if $sampling.subsets
    --subsets subsets
#end if
#if $sampling.subsets_from
    --subsets-from subsets_from
#end if
    ]]></token>

    <!-- Outputs. Trees are nhx, which both the inputs for newick and those for nhx accept. -->
    <xml name="extras">
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <yield/>
            <option value="summary" selected="true">Summary with parameters and versions, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="extra" tokens="name,format,suffix,label" token_title="${tool.name} on ${on_string}">
        <data name="@NAME@" format="@FORMAT@" from_work_dir="@NAME@.@SUFFIX@" label="@TITLE@: @LABEL@">
            <filter>extras and '@NAME@' in extras</filter>
        </data>
    </xml>
    <xml name="extra_table" tokens="name,label">
        <expand macro="extra" name="@NAME@" format="tabular" suffix="tsv" label="@LABEL@"/>
    </xml>
    <xml name="summary">
        <expand macro="extra" name="summary" format="json" suffix="json" label="summary"/>
    </xml>
    <token name="@SUMMARY@"><![CDATA[
#if 'summary' in $wanted
    --summary summary.json
#end if
    ]]></token>
    <xml name="plot_format">
        <param name="plot_format" type="select" label="Format of plots">
            <option value="png" selected="true">PNG</option>
            <option value="pdf">PDF</option>
            <option value="svg">SVG</option>
        </param>
    </xml>
    <xml name="extra_plot" tokens="name,label" token_title="${tool.name} on ${on_string}">
        <data name="@NAME@" format="png" from_work_dir="@NAME@.*" label="@TITLE@: @LABEL@">
            <filter>extras and '@NAME@' in extras</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
    </xml>

    <xml name="tree_extras">
        <expand macro="extras">
            <option value="plot" selected="true">Plot with concordance on each branch (--plot)</option>
            <option value="phylogram">Plot with branches to scale (--phylogram)</option>
            <option value="branches" selected="true">Table of branches (--branches)</option>
            <option value="sources" selected="true">Table of input trees (--sources)</option>
            <option value="votes">Table of each input's vote on each branch (--votes)</option>
            <option value="report">Interactive report, in HTML (--report)</option>
            <yield/>
        </expand>
        <expand macro="plot_format"/>
    </xml>
    <xml name="tree_outputs" tokens="label">
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: @LABEL@"/>
        <expand macro="extra_plot" name="plot" label="plot"/>
        <expand macro="extra_plot" name="phylogram" label="phylogram"/>
        <expand macro="extra_table" name="branches" label="branches"/>
        <expand macro="extra_table" name="sources" label="input trees"/>
        <expand macro="extra_table" name="votes" label="votes"/>
        <expand macro="extra" name="report" format="html" suffix="html" label="report"/>
        <expand macro="summary"/>
    </xml>
    <token name="@TREE_OUTPUTS@"><![CDATA[
--output output.nhx
#if 'plot' in $wanted
    --plot plot.$plot_format
#end if
#if 'phylogram' in $wanted
    --phylogram phylogram.$plot_format
#end if
#if 'branches' in $wanted
    --branches branches.tsv
#end if
#if 'sources' in $wanted
    --sources sources.tsv
#end if
#if 'votes' in $wanted
    --votes votes.tsv
#end if
#if 'report' in $wanted
    --report report.html
#end if
@SUMMARY@
    ]]></token>
    <xml name="extended_trees_option">
        <option value="extended_trees">Inputs completed to all taxa, for spr and tbr only (--extended-trees)</option>
    </xml>
    <xml name="extended_trees">
        <expand macro="extra" name="extended_trees" format="nhx" suffix="nhx" label="extended trees"/>
    </xml>
    <token name="@EXTENDED_TREES@"><![CDATA[
#if 'extended_trees' in $wanted
    --extended-trees extended_trees.nhx
#end if
    ]]></token>

    <!-- Tests -->
    <xml name="loci" token_name="trees">
        <param name="@NAME@" ftype="nhx" value="inputs/dir_one_per_file/locus1.treefile,inputs/dir_one_per_file/locus2.treefile,inputs/dir_one_per_file/locus3.treefile,inputs/dir_one_per_file/locus4.treefile,inputs/dir_one_per_file/locus5.treefile"/>
    </xml>
    <xml name="assert_output" tokens="name,ftype">
        <output name="@NAME@" ftype="@FTYPE@">
            <assert_contents>
                <yield/>
            </assert_contents>
        </output>
    </xml>
    <xml name="assert_png" tokens="name">
        <expand macro="assert_output" name="@NAME@" ftype="png">
            <has_image_width min="500"/>
            <has_image_height min="200"/>
        </expand>
    </xml>
    <xml name="assert_refusal" tokens="text">
        <assert_stderr>
            <has_text text="@TEXT@"/>
        </assert_stderr>
    </xml>

    <!-- Help -->
    <token name="@HELP_TOOLS@"><![CDATA[
**Which tool?**

=========================================================== ===========================
You have                                                    Use
=========================================================== ===========================
trees from several studies, on overlapping taxa             mlsupertree infer
a tree for each gene, with incomplete lineage sorting       mlsupertree species-tree
an alignment for each gene                                  mlsupertree gene-trees
doubts about the trees' names or overlap                    mlsupertree check
a tree from elsewhere, to measure against the inputs        mlsupertree score
rival trees, or a clade, to test                            mlsupertree compare
a matrix to make for PAUP*, TNT, RAxML, IQ-TREE or MrBayes  mlsupertree mrp-matrix
=========================================================== ===========================
    ]]></token>
    <token name="@HELP_INPUTS@"><![CDATA[
**Inputs**

Give one dataset of many trees, several datasets, or a list collection. Content decides how each is
read, so uploads typed ``txt`` and the trees of IQ-TREE, RAxML and FastTree need no conversion.

A dataset of one tree gives it its name or element identifier. Trees that share a dataset keep their
own names, or are numbered: ``genes_1``, ``genes_2``. The tables use these names, and so may a table
of weights, which has a name and a number in each row.

Roots are ignored unless you say that the input trees are rooted. Whatever is left out, merged or
assumed is named in the job's standard error, and under ``warnings`` and ``remarks`` in the summary.
    ]]></token>
    <token name="@HELP_TREE_OUTPUTS@"><![CDATA[
- **Plot.** Each branch has a pie of the inputs that can decide it: blue ones have the branch, yellow
  ones have its main rival, red ones conflict in another way, and grey ones leave it open. A dashed
  branch has no support from any input.
- **Branches.** For each branch, how many inputs support it, oppose it or cannot tell, and the gene
  concordance factors (``gCF``) as IQ-TREE defines them.
- **Input trees.** How well each fits. Look first at those of ``rank`` 1, 2 and 3: they may hold
  paralogues or misnamed taxa.
- **Report.** A page to explore the tree, with a methods paragraph. Most servers show HTML and SVG
  as plain text: download the file, and open it in your browser.
    ]]></token>
    <token name="@HELP_STUDY@"><![CDATA[
**How sure is it?**

With *bootstrap replicates*, the input trees are resampled, and a branch's label becomes the share of
replicates that have it, among those that can decide it.

Where the inputs overlap little, many trees are equally good, and the result is one of them. Ask for
their *consensus* to see what they agree on, and for the *taxa that move*. Beyond about 12 taxa they
are a sample, and the search is a heuristic: a better tree may exist.

One seed gives one tree, on any number of threads.
    ]]></token>

    <xml name="citations">
        <citations>
            <citation type="doi">10.1080/10635150802033014</citation>
            <yield/>
        </citations>
    </xml>
</macros>
